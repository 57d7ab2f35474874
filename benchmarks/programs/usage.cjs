// Loaded into each measured process, in a container too, to note what it has used when it ends.
process.on("exit", () => {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const usage = { role: process.env.BENCH_ROLE, cpu: (userCPUTime + systemCPUTime) / 1e6, memory: maxRSS / 1024 };
  const { BENCH_USAGE: folder } = process.env;
  require("node:fs").writeFileSync(`${folder}/${process.hrtime.bigint()}-${usage.role}`, JSON.stringify(usage));
});
