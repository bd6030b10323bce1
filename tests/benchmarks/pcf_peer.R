# Time spatstat's pcfinhom on the patterns in a CSV file, and save their mean curve.
# Usage: Rscript pcf_peer.R PATTERNS.csv RMAX HALF_WIDTH CURVE.csv
if (!requireNamespace("spatstat.explore", quietly = TRUE)) quit(status = 3)
suppressMessages(library(spatstat.explore))
args <- commandArgs(trailingOnly = TRUE)
table <- read.csv(args[1])
r <- seq(0, as.numeric(args[2]), length.out = 513)
parts <- split(table, table$pattern)
patterns <- lapply(parts, function(p) {
  ppp(p$x, p$y, c(p$x0[1], p$x1[1]), c(p$y0[1], p$y1[1]), checkdup = FALSE)
})
curve <- function(pattern, part) {
  pcfinhom(pattern, lambda = part$intensity, r = r, bw = as.numeric(args[3]) / sqrt(5),
           correction = "translate", renormalise = FALSE)$trans
}
invisible(pcfinhom(spatstat.data::cells, lambda = rep(42, 42)))  # load code before timing
time <- system.time(curves <- mapply(curve, patterns, parts))
write(rowMeans(curves), args[4], ncolumns = 1)
cat(time[["user.self"]] + time[["sys.self"]])
