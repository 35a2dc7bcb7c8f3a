// Runs inside the sandbox. Standard input brings one length-prefixed job; after that the standard streams carry an
// HTTP/2 connection with a stream each for orders, the command's pipes, every HTTP request and every dialled port.
'use strict';
const fs = require('node:fs');
const net = require('node:net');
const { spawn } = require('node:child_process');

const ignore = () => {};
const line = (value) => JSON.stringify(value) + '\n';
const cut = (stream) => stream.destroy(new Error('cut'));

function readExactly(size) {
  const buffer = Buffer.alloc(size);
  for (let done = 0; done < size; ) {
    const count = fs.readSync(0, buffer, done, size - done);
    if (count === 0) process.exit(1);
    done += count;
  }
  return buffer;
}

function connect(job) {
  const { Duplex } = require('node:stream');
  const readable = new net.Socket({ fd: 0, writable: false }).on('end', () => process.exit(0));
  const writable = new net.Socket({ fd: 1, readable: false });
  const session = require('node:http2').connect('http://host', {
    createConnection: () => Duplex.from({ readable, writable }),
    settings: { initialWindowSize: job.window, maxFrameSize: job.window },
    maxSessionMemory: 1024,
  });
  session.on('connect', () => session.setLocalWindowSize(1 << 30));
  return (path) => session.request({ ':method': 'POST', ':path': path }).on('error', ignore);
}

// Once the sink has closed, input is dropped, so that a writer outside is never left waiting.
function feed(source, sink) {
  sink.on('error', ignore).on('unpipe', () => source.resume());
  // A write after the host has reset a stream would lose the reply that is still in it.
  sink.on('aborted', () => source.unpipe(sink));
  source.pipe(sink);
}

function join(stream, socket) {
  socket.allowHalfOpen = true;
  feed(stream, socket);
  feed(socket, stream);
}

function reset(socket) {
  if (socket.destroyed) return;
  if (socket.writableEnded) socket.destroy();
  else socket.resetAndDestroy();
}

// The first line from outside is the response's status and headers; the rest is its body.
function onHead(stream, use) {
  let seen = Buffer.alloc(0);
  stream.on('data', function take(chunk) {
    seen = Buffer.concat([seen, chunk]);
    const end = seen.indexOf('\n');
    if (end < 0) return;
    stream.off('data', take);
    try {
      use(JSON.parse(seen.subarray(0, end)), seen.subarray(end + 1));
    } catch {
      cut(stream);
    }
  });
}

function begin(open, request) {
  const stream = open('/exchange');
  stream.write(line({ method: request.method, target: request.url, headers: request.headers }));
  return stream;
}

function forward(open, request, response) {
  const { socket } = request;
  const stream = begin(open, request);
  feed(request, stream);
  onHead(stream, ({ status, headers }, body) => {
    response.on('error', ignore).writeHead(status, headers);
    if (body.length) response.write(body);
    else response.flushHeaders();
    stream.pipe(response, { end: false });
    stream.on('end', () => {
      if (stream.rstCode) return;
      response.end();
      // A stream that still holds part of an unwanted body would never close.
      if (!stream.writableFinished) cut(stream);
    });
  });
  response.on('close', () => response.writableEnded || cut(stream));
  stream.on('close', () => {
    if (response.writableEnded) return;
    // A chunked body shows its own cut, so what was sent may arrive first. Any other needs a reset to show it.
    if (response.chunkedEncoding) socket.destroySoon();
    else reset(socket);
  });
}

function tunnel(open, request, socket, early) {
  const stream = begin(open, request);
  if (early.length) stream.write(early);
  socket.on('error', () => cut(stream));
  feed(socket, stream);
  onHead(stream, ({ status, headers }, body) => {
    const fields = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.write(`HTTP/1.1 ${status} ${require('node:http').STATUS_CODES[status] ?? ''}\r\n${fields.join('')}\r\n`);
    socket.write(body);
    feed(stream, socket);
  });
  stream.on('close', () => (stream.rstCode ? reset(socket) : socket.destroySoon()));
}

function gateway(open) {
  const server = require('node:http').createServer({ requestTimeout: 0, requireHostHeader: false });
  server.keepAliveTimeout = 0;
  server.on('request', (request, response) => forward(open, request, response));
  server.on('connect', (request, socket, early) => tunnel(open, request, socket, early));
  return server;
}

function dial(open, orders, { dial: id, port }) {
  const refused = () => orders.write(line({ refused: id }));
  const socket = net.connect({ host: '127.0.0.1', port, noDelay: true }).on('error', refused);
  socket.on('connect', () => {
    const stream = open(`/dial/${id}`);
    socket.off('error', refused).on('error', () => cut(stream));
    join(stream, socket);
  });
}

// Starts a command in a process group of its own, and reports its exit code once.
function launch({ command, cwd, env }, stdio, stderr, exited) {
  const child = spawn(command[0], command.slice(1), { cwd, env, stdio, detached: true });
  child.on('error', (error) => {
    if (child.pid) return;
    stderr().write(`Cannot start ${command[0]} in ${cwd}: ${error.code}\n`);
    exited(127);
  });
  return child.on('exit', (code, signal) => exited(code ?? 128 + (require('node:os').constants.signals[signal] ?? 0)));
}

function killAll(target) {
  try {
    process.kill(target, 'SIGKILL');
  } catch {}
}

// A second command. Its process group is killed when it exits, or when the host closes the stream for its code.
function runBeside(open, order) {
  const [stdout, stderr, code] = ['stdout', 'stderr', 'code'].map((name) => open(`/run/${order.run}/${name}`));
  let stopped = false;
  const stop = () => {
    if (!stopped) killAll(-child.pid);
    stopped = true;
  };
  const child = launch(order, ['ignore', 'pipe', 'pipe'], () => stderr, (value) => {
    stop();
    code.end(line(value));
  });
  feed(child.stdout, stdout);
  feed(child.stderr, stderr);
  code.on('end', stop).on('close', stop).resume();
}

function obey(open, child) {
  const orders = open('/orders');
  let rest = '';
  orders.setEncoding('utf8').on('data', (text) => {
    const lines = (rest + text).split('\n');
    rest = lines.pop();
    for (const order of lines.map((each) => JSON.parse(each))) {
      if (order.signal) child.kill(order.signal);
      else if (order.command) runBeside(open, order);
      else dial(open, orders, order);
    }
  });
  return orders;
}

function serve(job, listener) {
  // The command starts first, and boots while the HTTP modules load.
  const child = launch(job, ['pipe', 'pipe', 'pipe', 'pipe'], () => stderr, (exit) => {
    // Orphans would hold the pipes open. This spares only the relay and its parent, the sandbox's first process.
    if (!job.keepOrphans && process.ppid === 1) killAll(-1);
    orders.write(line({ exit }));
  });
  const open = connect(job);
  const orders = obey(open, child);
  const [stdio, stderr, control] = ['/stdio', '/stderr', '/control'].map(open);
  feed(stdio, child.stdin);
  feed(child.stdout, stdio);
  feed(child.stderr, stderr);
  join(control, child.stdio[3]);
  child.stdio[3].on('error', () => control.end());
  const server = gateway(open);
  listener.on('connection', (socket) => server.emit('connection', socket));
}

const job = JSON.parse(readExactly(readExactly(4).readUInt32BE()));
const listener = net.createServer({ noDelay: true, allowHalfOpen: true });
listener.listen(job.port, '127.0.0.1', () => serve(job, listener));
