// POST /handoff?n=&every_ms=&payload= adds n jobs at a steady pace, and answers with each one's milliseconds from the
// call that added it to the start of its handler.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue, Worker } from "bullmq";

const connection = { host: "127.0.0.1", port: Number(process.env.REDIS_PORT) };
const queue = new Queue("turns", { connection, defaultJobOptions: { removeOnComplete: true } });
let started;
const worker = new Worker("turns", async (job) => started(performance.now() - job.data.at), { connection, concurrency: 32 });
await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);

createServer(async (request, response) => {
  const query = new URL(request.url, "http://localhost").searchParams;
  const n = Number(query.get("n"));
  const waits = [];
  started = (wait) => waits.push(wait) === n && response.end(JSON.stringify(waits));
  for (let i = 0; i < n; i++) {
    await sleep(Number(query.get("every_ms")));
    await queue.add("turn", { at: performance.now(), review: query.get("payload") });
  }
}).listen(Number(process.env.PORT), process.env.HOST);
