# Writes the files that only R can. Run in this folder, with haven and tibble installed.
library(haven)
set.seed(1)
n <- 40
common <- rnorm(n)
item <- function() as.numeric(cut(common + rnorm(n), c(-Inf, -1, 0, 1, Inf)))
plain <- data.frame(a = item(), b = item(), c = as.integer(item()), d = round(common + rnorm(n), 2),
                    group = rep(c("wait", "care"), n / 2))
plain$a[3] <- plain$c[8] <- NA
write.csv(plain, "survey.csv", row.names = FALSE)
write_sas(plain, "survey.sas7bdat")

words <- c("never", "seldom", "often", "always")
survey <- tibble::as_tibble(plain)
survey$a <- labelled_spss(replace(plain$a, 3, 9), c(setNames(1:4, words), unsure = 9), na_values = 9)
survey$b <- ordered(words[plain$b], words)
survey$d <- scale(plain$d, FALSE, FALSE)
survey$group <- factor(plain$group, c("wait", "care"))
survey$seen <- as.Date("2024-01-01") + 1:n
double <- function(x) 2 * x
fit <- lm(d ~ b, plain)
save(survey, double, fit, file = "survey.RData")
saveRDS(lapply(split(plain[1:4], plain$group), cor, use = "complete"), "correlations.rds")
