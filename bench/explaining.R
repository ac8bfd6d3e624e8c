# Prints the seconds that out-of-bag permutation importance adds to ranger's fit.
arguments <- commandArgs(trailingOnly = TRUE)
path <- arguments[1]
settings <- as.list(setNames(as.integer(arguments[-1]), c("columns", "classifies", "trees", "threads")))
cells <- matrix(readBin(path, "double", file.size(path) / 8), ncol = settings$columns + 1)
x <- cells[, -ncol(cells)]
colnames(x) <- paste0("x", seq_len(ncol(x)))
y <- if (settings$classifies) factor(cells[, ncol(cells)]) else cells[, ncol(cells)]

seconds <- function(importance) {
  system.time(ranger::ranger(
    x = x, y = y, num.trees = settings$trees, mtry = if (!settings$classifies) ncol(x),
    min.node.size = 1, importance = importance, write.forest = FALSE,
    num.threads = settings$threads, seed = 1, verbose = FALSE
  ), gcFirst = TRUE)[["elapsed"]]
}
invisible(loadNamespace("ranger"))
cat(seconds("permutation") - seconds("none"))
