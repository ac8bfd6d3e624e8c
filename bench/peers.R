# Times ranger, rpart or C5.0 on the files that worker.py left in the working directory.
settings <- type.convert(as.list(read.dcf("settings")[1, ]), as.is = TRUE)
categorical <- na.omit(as.integer(strsplit(as.character(settings$categorical), " ")[[1]])) + 1
package <- c(ranger = "ranger", rpart = "rpart", c50 = "C50")[[settings$program]]
suppressMessages(library(package, character.only = TRUE))

read_doubles <- function(path) readBin(path, "double", file.size(path) / 8, endian = "little")

read_rows <- function(path) {
  cells <- matrix(read_doubles(path), ncol = settings$columns + 1)
  cells[is.nan(cells)] <- NA
  y <- cells[, ncol(cells)]
  x <- cells[, -ncol(cells), drop = FALSE]
  colnames(x) <- paste0("x", seq_len(ncol(x)))
  if (settings$sparse) {
    x <- Matrix::Matrix(x, sparse = TRUE)
  } else if (package != "ranger" || length(categorical) > 0) {
    x <- as.data.frame(x)
    for (column in categorical) x[[column]] <- factor(x[[column]])
  }
  list(x = x, y = if (settings$classes > 0) factor(y) else y)
}

report <- function(...) {
  cat("figures {", sprintf(...), "}\n", sep = "")
  flush(stdout())
}

clock <- function(call) {
  start <- Sys.time()
  result <- call()
  list(result = result, seconds = as.numeric(Sys.time() - start, units = "secs"))
}

report_timing <- function(name, call, seconds) {
  while (length(seconds) < settings$runs && sum(seconds) < settings$budget) {
    seconds <- c(seconds, clock(call)$seconds)
  }
  report('"%s": {"first": %g, "best": %g}', name, seconds[1], min(seconds))
}

resident <- function(field) {
  1024 * as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
}

train <- read_rows("train")
test <- read_rows("test")
weights <- if (file.exists("weights")) read_doubles("weights")
extra <- settings$learner == "extra-trees"
frame <- if (package == "rpart") cbind(train$x, y = train$y)

fit <- switch(package,
  ranger = function() {
    ranger(
      x = train$x, y = train$y, case.weights = weights, num.trees = settings$trees,
      mtry = settings$tries, min.node.size = 1, max.depth = settings$depth,
      splitrule = if (extra) "extratrees", replace = !extra, sample.fraction = 1,
      respect.unordered.factors = if (length(categorical) > 0) "order" else "ignore",
      oob.error = FALSE, num.threads = settings$threads, seed = 1, verbose = FALSE
    )
  },
  # rpart cannot grow deeper than 30 levels.
  rpart = function() {
    rpart(y ~ ., frame, cp = 0, minsplit = 2, minbucket = 1, xval = 0, maxcompete = 0,
          maxsurrogate = 0, y = FALSE)
  },
  C50 = function() C5.0(train$x, train$y)
)

predict_test <- function() {
  if (package == "ranger") {
    return(predict(model, test$x, num.threads = settings$threads, verbose = FALSE)$predictions)
  }
  predict(model, test$x, type = if (settings$classes > 0) "class" else "vector")
}

invisible(gc())
cat("5", file = "/proc/self/clear_refs")
before <- resident("VmRSS")
report('"version": "%s", "stage": "fitting"', packageVersion(package))
first <- clock(fit)
model <- first$result
report('"stage": "fitted", "memory": %.0f', resident("VmHWM") - before)
report_timing("fit", fit, first$seconds)

first <- clock(predict_test)
report_timing("predict", predict_test, first$seconds)
writeLines(as.character(first$result), "predictions")

saveRDS(model, "model", compress = FALSE)
report('"model_bytes": %.0f, "load": %g', file.size("model"), clock(function() readRDS("model"))$seconds)
