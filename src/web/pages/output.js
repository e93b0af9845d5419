// output.js - a job's output, followed as tail -f does.

import {live, path, request} from './api.js';
import {card, download, fill, h, notify, select} from './dom.js';

const MAX_SHOWN = 1 << 20; // characters; the oldest go
const PARTS_AT_ONCE = 16;

const readPart = async (name, stream, offset) =>
  (await request(path`jobs/${name}/output?stream=${stream}&offset=${offset}`)).arrayBuffer();

function follow(name, stream, view) {
  const [notice, lines] = view.children;
  const decoder = new TextDecoder();
  let offset = 0, text = '', isCut = false;

  return async () => {
    const isAtEnd = lines.scrollHeight - lines.scrollTop - lines.clientHeight < 4;
    let trouble = '';

    try {
      for (let part = 0, bytes; part < PARTS_AT_ONCE && bytes?.byteLength !== 0; part++) {
        bytes = await readPart(name, stream, offset);
        offset += bytes.byteLength;
        text += decoder.decode(bytes, {stream: true});
        isCut ||= text.length > MAX_SHOWN;
        text = text.slice(-MAX_SHOWN);
      }
    } catch (error) {
      trouble = error.message;
    }
    fill(notice, isCut && 'Only the last 1 MiB is shown. Download it to get all of it.');
    fill(lines, text || h('span.quiet', trouble || 'Nothing so far.'));
    if (isAtEnd)
      lines.scrollTop = lines.scrollHeight;
  };
}

async function save(name, stream) {
  const parts = [];

  for (let offset = 0; parts.at(-1)?.byteLength !== 0; offset += parts.at(-1).byteLength)
    parts.push(await readPart(name, stream, offset));
  download(`${name}.${stream}.txt`, parts);
}

export function output(name, signal) {
  const streams = ['stdout', 'stderr'];
  const views = streams.map((_, i) => h('', {hidden: i > 0}, h('p.quiet'), h('pre', {tabindex: 0})));
  const choice = select({'aria-label': 'Stream', onchange: () =>
    views.forEach((view, i) => { view.hidden = streams[i] !== choice.value; })}, streams);
  const onclick = () => save(name, choice.value).catch((error) => notify('bad', error.message));

  views.forEach((view, i) => {
    const catchUp = follow(name, streams[i], view);

    live(signal, 1000, async () => view.hidden || catchUp());
  });
  return card(null,
    h('.row.apart', h('strong', 'Output'), h('.row', choice, h('button', {onclick}, 'Download'))), views);
}
