// Takes one measure of BullMQ and prints its figures as a JSON array.
// Usage: node measure.js PORT MEASURE COUNT [ARGUMENT]
import { Queue, Worker } from "bullmq";

const [port, measure, ...numbers] = process.argv.slice(2);
const connection = { host: "127.0.0.1", port: Number(port) };
const queue = new Queue("timers", { connection });

const now = () => performance.timeOrigin + performance.now();

// The same names and delays as waitdeck gets.
const plain = (index) => ({
  name: `timer ${index}`,
  data: {},
  opts: { delay: (7200 + ((index * 7919) % 86400)) * 1000 },
});

function dueAt(due) {
  const timestamp = Date.now();
  return { name: "timer", data: {}, opts: { timestamp, delay: Math.max(due - timestamp, 1) } };
}

async function addInThousands(count, job) {
  for (let from = 0; from < count; from += 1000) {
    const length = Math.min(1000, count - from);
    await queue.addBulk(Array.from({ length }, (_, index) => job(from + index)));
  }
}

async function perSecond(count, work) {
  const start = now();
  await work();
  return [count / ((now() - start) / 1000)];
}

// Milliseconds from each job's due time to the start of its handler.
// Null if the jobs were not all added by `first`.
async function lateness(count, first, gap) {
  const late = [];
  let finish;
  const finished = new Promise((resolve) => (finish = resolve));
  const handler = async (job) => {
    if (late.push(now() - job.timestamp - job.opts.delay) === count) finish(late);
  };
  await new Worker("timers", handler, { connection, concurrency: 100 }).waitUntilReady();
  await addInThousands(count, (index) => dueAt(first + index * gap));
  return Date.now() < first ? finished : null;
}

const measures = {
  bulk: (count) => perSecond(count, () => addInThousands(count, plain)),

  async create(count, inFlight) {
    const round = (total) => {
      let next = 0;
      const client = async () => {
        while (next < total) {
          const { name, data, opts } = plain(next++);
          await queue.add(name, data, opts);
        }
      };
      return Promise.all(Array.from({ length: inFlight }, client));
    };
    await round(count / 5);
    return perSecond(count, () => round(count));
  },

  async burst(count, lead) {
    const late = await lateness(count, Date.now() + lead, 0);
    return late ? [count / (late.at(-1) / 1000)] : [];
  },

  lateness: async (count, gap) => (await lateness(count, Date.now() + 1500, gap)) ?? [],
};

await queue.waitUntilReady();
const figures = await measures[measure](...numbers.map(Number));
process.stdout.write(JSON.stringify(figures), () => process.exit());
