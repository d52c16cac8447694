# The baseline: nothing but the estimator, on both groups of each permutation.
# Usage: Rscript loop.R FILE.csv glasso|polychoric|ising|mixed GAMMA SECONDS
# The file's first column is the group. Prints seconds per permutation.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
gamma <- as.numeric(arguments[3])
budget <- as.numeric(arguments[4])
in_first <- table[[1]] == table[[1]][1]
values <- as.matrix(table[-1])

fit_glasso <- function(x) qgraph::EBICglasso(cor(x), nrow(x), gamma, verbose = FALSE)

fit_ising <- function(x) {
  ones <- colSums(x)
  x <- x[, ones >= 2 & ones <= nrow(x) - 2]
  for (node in seq_len(ncol(x))) glmnet::glmnet(x[, -node], x[, node], family = "binomial")
}

fit_polychoric <- function(x) {
  qgraph::EBICglasso(qgraph::cor_auto(x, verbose = FALSE), nrow(x), gamma, verbose = FALSE)
}

# A column named education is nominal, and the others Gaussian.
fit_mixed <- function(x) {
  nominal <- colnames(x) == "education"
  scores <- scale(x[, !nominal])
  dummies <- if (any(nominal)) model.matrix(~ factor(x[, nominal]))[, -1]
  for (node in seq_len(ncol(scores))) glmnet::glmnet(cbind(scores[, -node], dummies), scores[, node])
  if (any(nominal)) glmnet::glmnet(scores, factor(x[, nominal]), family = "multinomial")
}

fit <- get(paste0("fit_", arguments[2]))
permute <- function() {
  chosen <- sample(in_first)
  suppressMessages(suppressWarnings({
    fit(values[chosen, ])
    fit(values[!chosen, ])
  }))
}

set.seed(1)
invisible(permute())  # Loading the packages is not charged to R.
done <- 0
start <- proc.time()[["elapsed"]]
while (proc.time()[["elapsed"]] - start < budget) {
  permute()
  done <- done + 1
}
cat((proc.time()[["elapsed"]] - start) / done, "\n")
