# bgms's default run. Prints its CPU and wall seconds, then each chain's inclusion probabilities.
# Arguments: a CSV file, its group column, and the seed.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
group <- as.integer(factor(table[[arguments[2]]]))
suppressMessages(library(bgms))
time <- system.time(
  fit <- bgmCompare(
    x = table[names(table) != arguments[2]], group_indicator = group,
    seed = as.integer(arguments[3]), display_progress = "none", verbose = FALSE
  )
)
cat(time[["user.self"]] + time[["sys.self"]], time[["elapsed"]], "\n")
pairs <- grepl("pairwise", fit$raw_samples$parameter_names$indicator)
for (chain in fit$raw_samples$indicator) cat(colMeans(chain)[pairs], "\n")
