# Fits an oral law of two compartments by nlmixr2's FOCEi, and prints the result as races.py reads it.
#
# usage: Rscript peer_nlmixr2.R TRIAL.csv FORM NAME=START...
suppressMessages(library(nlmixr2est))
rxode2::setRxThreads(1)

arguments <- commandArgs(trailingOnly = TRUE)
trial <- read.csv(arguments[1])
form <- arguments[2]
parameters <- sub("=.*", "", arguments[-(1:2)])
starts <- as.numeric(sub(".*=", "", arguments[-(1:2)]))

compartments <- function(loss) {
  c(
    "cp <- central / V",
    "d/dt(depot) <- -KA * depot",
    sprintf("d/dt(central) <- KA * depot - %s - Q * (cp - tissue / VP)", loss),
    "d/dt(tissue) <- Q * (cp - tissue / VP)"
  )
}
law <- switch(form,
  linCmt = "cp <- linCmt()",
  ODE = compartments(if ("VM" %in% parameters) "VM * cp / (KM + cp)" else "CL * cp")
)
# Each parameter is mu-referenced, as nlmixr2's manual asks.
model <- eval(parse(text = c(
  "function() {", "ini({",
  sprintf("log%s <- %.6g; eta%1$s ~ 0.1", parameters, log(starts)), "spread <- c(0, 0.3)",
  "})", "model({",
  sprintf("%s <- exp(log%1$s + eta%1$s)", parameters), law, "cp ~ prop(spread)",
  "})", "}"
)))

# spent returns the CPU seconds so far, with the compiler's.
spent <- function() sum(proc.time()[-3])
focei <- function(...) {
  control <- foceiControl(print = 0, calcTables = FALSE, compress = FALSE, ...)
  suppressWarnings(suppressMessages(nlmixr2(model, trial, "focei", control)))
}
prepare <- function() invisible(focei(maxOuterIterations = 0, maxInnerIterations = 0, covMethod = ""))

# The first fit compiles. Each later one derives the sensitivities again, which is not counted either.
sink(stderr())
prepare()
compiled <- spent()
prepare()
prepared <- spent()
fit <- focei()
seconds <- spent() - prepared - (prepared - compiled)
sink()

logs <- paste0("log", parameters)
numbers <- function(values) paste(sprintf("%.8g", values), collapse = ", ")
cat(sprintf(
  '[{"side": "nlmixr2 %s", "seconds": %.4g, "cold": %.4g, "answers": {"logs": [%s], "errors": [%s], "objective": [%s]}}]\n',
  form, seconds, compiled + seconds, numbers(fit$theta[logs]), numbers(sqrt(diag(fit$cov))[logs]), numbers(fit$objf)
))
