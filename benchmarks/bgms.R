# Runs bgms's comparison, and prints its CPU seconds, its wall seconds and the inclusion probabilities.
# Arguments: a CSV file, its group column, the seed, the chains and the cores.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
group <- as.integer(factor(table[[arguments[2]]]))
items <- table[names(table) != arguments[2]]
numbers <- as.integer(arguments[3:5])
suppressMessages(library(bgms))
time <- system.time(
  fit <- bgmCompare(
    x = items, group_indicator = group, seed = numbers[1], chains = numbers[2], cores = numbers[3],
    display_progress = "none", verbose = FALSE
  )
)
inclusion <- coef(fit)$indicators
cat(time[["user.self"]] + time[["sys.self"]], time[["elapsed"]], inclusion[lower.tri(inclusion)], "\n")
