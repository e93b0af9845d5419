library(batchtools)

square <- function(number) {
  file.create("begun")
  while (!file.exists("gate")) Sys.sleep(0.05)
  number * number
}

registry <- makeRegistry(file.dir = "registry")
registry$cluster.functions <- makeClusterFunctionsSlurm("slurm-simple", fs.latency = 5)
batchMap(square, number = 1:8)
resources <- list(walltime = 600, ncpus = 1, memory = 500, chunks.as.arrayjobs = TRUE)
submitJobs(data.frame(job.id = 1:4, chunk = 1), resources)
stopifnot(waitForJobs(1:4, sleep = 0.5))
submitJobs(5:8, resources)
stopifnot(waitForJobs(sleep = 0.5))
writeLines(format(reduceResults(`+`)), "sum")
