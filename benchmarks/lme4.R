# Prints the seconds that one fit of each group's nodewise mixed models takes: every emotion on all
# lagged ones, with uncorrelated random slopes, which is the quicker of the usual choices.
suppressMessages(library(lme4))
table <- read.csv(commandArgs(trailingOnly = TRUE)[1])
nodes <- setdiff(names(table), c("subject", "day", "beep", "group"))
lagged <- paste0(nodes, "_lag")
table[nodes] <- scale(table[nodes])
before <- match(paste(table$subject, table$day, table$beep - 1), paste(table$subject, table$day, table$beep))
table[lagged] <- lapply(table[nodes], function(x) (x - ave(x, table$subject))[before])
terms <- paste(lagged, collapse = " + ")
time <- system.time(
  for (part in split(table, table$group)) for (node in nodes) suppressMessages(suppressWarnings(
    lmer(as.formula(sprintf("%s ~ %s + (%s || subject)", node, terms, terms)), part, REML = FALSE)
  ))
)
cat(time[["elapsed"]], "\n")
