# run_rpart.R CSV KINDS: prints the version, the tests, the cp table and the fitted values.
# KINDS has a letter for each column: n for numbers, c for categories.
library(rpart)
arguments <- commandArgs(trailingOnly = TRUE)
kinds <- c(n = "numeric", c = "character")[strsplit(arguments[2], "")[[1]]]
table <- read.csv(arguments[1], colClasses = unname(kinds), na.strings = "")
names(table) <- c(paste0("c", seq_len(ncol(table) - 1) - 1), "y")
for (name in names(table)[kinds == "character"]) {
  table[[name]] <- factor(table[[name]], sort(unique(table[[name]]), method = "radix"))
}
tree <- rpart(y ~ ., table, cp = 0.01, minsplit = 20, minbucket = 7, xval = 0, maxcompete = 0,
              maxsurrogate = 0)

section <- function(rows) {
  cat("====\n")
  if (NROW(rows) > 0) write.table(rows, quote = FALSE, row.names = FALSE, col.names = FALSE)
}
cat(format(packageVersion("rpart")), "\n", sep = "")
splits <- tree$frame[tree$frame$var != "<leaf>", ]
section(if (nrow(splits) > 0) {
  cut <- ifelse(abs(tree$splits[, "ncat"]) == 1, tree$splits[, "index"], NA)
  cbind(floor(log2(as.numeric(rownames(splits)))), sub("c", "", splits$var), cut)
})
section(tree$cptable[, c("CP", "nsplit"), drop = FALSE])
section(predict(tree))
