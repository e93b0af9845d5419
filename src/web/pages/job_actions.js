// job_actions.js - what can be done to a job, or to several.

import {get, mayActAs, path, send, session} from './api.js';
import {ask, h, notify} from './dom.js';

const inState = (letters) => (job) => letters.includes(job.job_state);
const hasHold = (letter, role) => (job) => job.Hold_Types?.includes(letter) && mayActAs(role);

// A list of jobs offers those that `isUsual`. One job offers those that apply to it.
const ACTIONS = [
  {text: 'Hold', done: 'held', verb: '/hold', applies: inState('QW'), isUsual: true},
  {text: 'Release', done: 'released', verb: '/release', applies: hasHold('u', 'user'), isUsual: true, frees: true},
  {text: "Release the operator's hold", done: 'released', verb: '/release', content: {holds: 'o'},
    applies: hasHold('o', 'operator'), frees: true},
  {text: 'Release the system hold', done: 'released', verb: '/release', content: {holds: 's'},
    applies: hasHold('s', 'manager'), frees: true},
  {text: 'Drop its dependencies', done: 'released', method: 'PATCH', content: {attributes: {depend: null}},
    applies: (job) => job.job_state === 'H' && job.depend, frees: true, asks: true},
  {text: 'Rerun', done: 'back in line', verb: '/rerun', applies: inState('RSB'), isUsual: true, asks: true},
  {text: 'Delete', done: 'deleted', method: 'DELETE', applies: inState('QHWRSEB'), isUsual: true, asks: true},
];

/** Gives what is to be said of a job that the action has not brought where the user wanted it. */
async function actOn(name, {method = 'POST', verb = '', content, frees}) {
  try {
    const {warnings} = await send(method, path`jobs/${name}` + verb, content);
    const {attributes} = frees ? await get(path`jobs/${name}`) : {};

    return attributes?.job_state === 'H' ? `Job ${name} is still held. ${attributes.comment}` : warnings.join('; ');
  } catch (error) {
    return error.message;
  }
}

async function act(names, action, refresh) {
  const complaints = [];

  if (action.asks && !await ask(`${action.text}: ${names.length > 1 ? `${names.length} jobs` : names[0]}?`, action.text))
    return;
  for (const name of names)
    complaints.push(await actOn(name, action));

  const done = complaints.filter((each) => !each).length;

  if (done > 0)
    notify('good', `${names.length === 1 ? 'The job is' : `${done} of ${names.length} jobs are`} ${action.done}.`);
  if (done < names.length)
    notify('warn', complaints.filter(Boolean).join('\n'));
  refresh();
}

const button = (names, action, refresh) => h(action.method === 'DELETE' ? 'button.bad' : 'button',
  {'data-key': action.text, disabled: names.length === 0, onclick: () => act(names, action, refresh)}, action.text);

export const buttonsForMany = (names, refresh) =>
  ACTIONS.filter(({isUsual}) => isUsual).map((action) => button(names, action, refresh));

export function buttonsForOne(name, job, refresh) {
  if (job.euser !== session.caller?.name && !mayActAs('operator'))
    return null;
  return [job.Hold_Types?.includes('s') && !mayActAs('manager') && h('span.quiet', 'Only a manager can release a system hold.'),
    job.Hold_Types?.includes('o') && !mayActAs('operator') && h('span.quiet', 'Only an operator can release this hold.'),
    ACTIONS.filter(({applies}) => applies(job)).map((action) => button([name], action, refresh))];
}
