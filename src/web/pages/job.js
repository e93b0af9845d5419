// job.js - one job: why it waits or runs where it does, its output, and what can be done to it.

import {change, get, live, mayActAs, path, request, session} from './api.js';
import {card, facts, fill, h, link, select} from './dom.js';
import {jobState} from './format.js';

const MAX_OUTPUT = 1 << 20; // characters kept; the oldest go
const PARTS_AT_ONCE = 16;

// With the states in which each applies.
const ACTIONS = [
  {text: 'Hold', states: 'QW', method: 'POST', verb: '/hold', done: 'The job is held.'},
  {text: 'Release', states: 'H', method: 'POST', verb: '/release', done: 'The job is released.'},
  {text: 'Rerun', states: 'RSB', method: 'POST', verb: '/rerun', done: 'The job will run again.', asks: true},
  {text: 'Delete', states: 'QHWRSEB', method: 'DELETE', verb: '', done: 'The job is deleted.', asks: true},
];

function buttons(name, attributes, refresh) {
  const act = async ({text, method, verb, done, asks}) => {
    if (!asks || confirm(`${text} job ${name}?`))
      await change(method, path`jobs/${name}` + verb, null, done) && refresh();
  };

  return (attributes.euser === session.caller.name || mayActAs('operator')) &&
    ACTIONS.filter(({states}) => states.includes(attributes.job_state)).map((action) =>
      h(action.method === 'DELETE' ? 'button.bad' : 'button', {onclick: () => act(action)}, action.text));
}

/** Follows one stream, as tail -f does. */
function follow(name, stream, view) {
  const decoder = new TextDecoder();
  let offset = 0, text = '';

  return async () => {
    const isAtEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 4;
    let trouble = '';

    try {
      for (let part = 0, bytes; part < PARTS_AT_ONCE && bytes?.byteLength !== 0; part++) {
        bytes = await (await request(path`jobs/${name}/output?stream=${stream}&offset=${offset}`)).arrayBuffer();
        offset += bytes.byteLength;
        text = (text + decoder.decode(bytes, {stream: true})).slice(-MAX_OUTPUT);
      }
    } catch (error) {
      trouble = error.message;
    }
    fill(view, text || h('span.quiet', trouble || 'Nothing so far.'));
    if (isAtEnd)
      view.scrollTop = view.scrollHeight;
  };
}

function output(name, signal) {
  const views = {stdout: h('pre', {tabindex: 0}), stderr: h('pre', {tabindex: 0, hidden: true})};
  const choose = ({target}) =>
    Object.entries(views).forEach(([stream, view]) => { view.hidden = stream !== target.value; });

  for (const [stream, view] of Object.entries(views)) {
    const catchUp = follow(name, stream, view);

    live(signal, 1000, async () => view.hidden || catchUp());
  }
  return card(null, h('.stack',
    h('.row.apart', h('strong', 'Output'),
      select({'aria-label': 'Stream', onchange: choose}, Object.keys(views))),
    Object.values(views)));
}

export async function job({name, signal}) {
  const [title, actions, reasons, details] = ['.row', '.row', '', ''].map((s) => h(s));
  const refresh = await live(signal, 2000, async () => {
    const [found, why] = await Promise.all([get(path`jobs/${name}`), get(path`jobs/${name}/why`)]);

    fill(title, h('h1', `${found.name} ${found.attributes.Job_Name}`), jobState(found.attributes));
    fill(actions, buttons(found.name, found.attributes, () => refresh()));
    fill(reasons, why.sentences.map((sentence) => h('p', sentence)),
      why.blocked_by && h('p', link('jobs', why.blocked_by, `See job ${why.blocked_by}`)));
    fill(details, facts(Object.entries(found.text)));
  });

  return [h('.row.apart', title, actions),
    h('.columns', h('.stack', card('Why', reasons), output(name, signal)), card('Attributes', details))];
}
