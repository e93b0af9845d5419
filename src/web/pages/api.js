// api.js - calls to /api/v1, and the token that they carry.

import {notify} from './dom.js';

/** A tab uses its own copy of the token, which changes only together with `caller`. */
export const session = {
  token: localStorage.getItem('token'),
  caller: null,
  status: null,
  outage: null, // why the cluster cannot be asked just now
};

export function adoptToken(token) {
  Object.assign(session, {token, caller: null});
  if (token)
    localStorage.setItem('token', token);
  else
    localStorage.removeItem('token');
}

const RANKS = ['user', 'operator', 'manager'];

export const mayActAs = (role) => RANKS.indexOf(session.caller?.role) >= RANKS.indexOf(role);

/** A path whose inserted parts are escaped: path`jobs/${name}`. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

// A browser has six connections to a host. Reads that wait for a leader would take them all.
let contact = new AbortController();

export function setOutage(reason) {
  session.outage = reason;
  if (reason)
    contact.abort();
  else if (contact.signal.aborted)
    contact = new AbortController();
}

const failure = (code, message) => Object.assign(new Error(message), {code});

export async function request(route, {headers, token = session.token, signal = contact.signal, ...options} = {}) {
  const response = await fetch(`api/v1/${route}`, {
    ...options, signal, headers: {...headers, Authorization: `Bearer ${token}`},
  }).catch(() => { throw failure('no_answer', 'The web server does not answer.'); });

  if (response.ok)
    return response;

  const {error, message} = await response.json()
    .catch(() => ({error: 'no_answer', message: `A proxy has answered ${response.status}.`}));

  if (response.status === 401 && session.token === token)
    dispatchEvent(new CustomEvent('signedout', {detail: message}));
  throw failure(error, message);
}

export const get = async (route, parameters = {}) =>
  (await request(`${route}?${new URLSearchParams(parameters)}`)).json();

const newKey = () => [...crypto.getRandomValues(new Uint32Array(4))].join('-');
const unanswered = new Map(); // so that asking again for the same makes no second change

/** Makes a change, and gives the answer. Unlike a read, it waits through an outage. */
export async function send(method, route, content) {
  const body = content && JSON.stringify(content);
  const what = `${method} ${route} ${body}`;
  const headers = {'Idempotency-Key': unanswered.get(what) ?? newKey(), 'Content-Type': 'application/json'};
  let withdraw;
  const timer = setTimeout(() => { withdraw = notify('warn', 'Waiting for the cluster to answer…'); }, 1500);

  unanswered.set(what, headers['Idempotency-Key']);
  try {
    const answer = await (await request(route, {method, body, headers, signal: null})).json();

    unanswered.delete(what);
    return answer;
  } catch (error) {
    if (error.code && !['no_answer', 'outcome_unknown'].includes(error.code))
      unanswered.delete(what);
    throw error;
  } finally {
    clearTimeout(timer);
    withdraw?.();
  }
}

/** The same, but it tells the user how it went, and gives null if it failed. */
export async function change(method, route, content, success, onFailure = (text) => notify('bad', text)) {
  try {
    const answer = await send(method, route, content);

    if (success)
      notify('good', success);
    answer.warnings.forEach((warning) => notify('warn', warning));
    return answer;
  } catch (error) {
    onFailure(error.message);
    return null;
  }
}

/** Calls `refresh` now, and then with pauses until `signal` is aborted; a slow one gets longer ones.
 * Only the first failure is the caller's. Returns a function that refreshes at once. */
export async function live(signal, pauseMs, refresh) {
  const tell = (error) => signal.aborted || dispatchEvent(new CustomEvent('refreshed', {detail: {refresh, error}}));
  const again = () => refresh().then(() => tell(), tell);
  const loop = async () => {
    const start = performance.now();

    if (signal.aborted)
      return;
    if (!document.hidden && !session.outage)
      await again();
    setTimeout(loop, Math.max(pauseMs, Math.min(3 * (performance.now() - start), 5 * pauseMs)));
  };

  await refresh();
  tell();
  setTimeout(loop, pauseMs);
  return again;
}
