// api.js - calls to /api/v1, and the token that they carry.

import {notify} from './dom.js';

export const session = {
  get token() { return localStorage.getItem('token'); },
  set token(token) { token ? localStorage.setItem('token', token) : localStorage.removeItem('token'); },
  caller: null,
  status: null,
};

const RANKS = ['user', 'operator', 'manager'];

export const mayActAs = (role) => RANKS.indexOf(session.caller.role) >= RANKS.indexOf(role);

/** A path whose inserted parts are escaped: path`jobs/${name}`. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

export async function request(route, {headers, ...options} = {}) {
  const token = session.token;
  const response = await fetch(`api/v1/${route}`, {
    ...options, headers: {...headers, Authorization: `Bearer ${token}`},
  }).catch(() => { throw new Error('The web server does not answer.'); });

  if (response.ok)
    return response;

  const {error, message} = await response.json();

  if (response.status === 401 && session.token === token)
    dispatchEvent(new CustomEvent('signedout', {detail: message}));
  throw Object.assign(new Error(message), {code: error});
}

export const get = async (route, parameters = {}) =>
  (await request(`${route}?${new URLSearchParams(parameters)}`)).json();

const newKey = () => [...crypto.getRandomValues(new Uint32Array(4))].join('-');
const unanswered = new Map(); // so that asking again for the same makes no second change

/** Tells the user how it went. Returns the answer, or null if it failed. */
export async function change(method, route, content, success) {
  const body = content && JSON.stringify(content);
  const what = `${method} ${route} ${body}`;

  unanswered.set(what, unanswered.get(what) ?? newKey());
  try {
    const headers = {'Idempotency-Key': unanswered.get(what), 'Content-Type': 'application/json'};
    const answer = await (await request(route, {method, body, headers})).json();

    unanswered.delete(what);
    notify('good', success);
    answer.warnings.forEach((warning) => notify('warn', warning));
    return answer;
  } catch (error) {
    if (error.code && error.code !== 'outcome_unknown')
      unanswered.delete(what);
    notify('bad', error.message);
    return null;
  }
}

/** Calls `refresh` now, and then with pauses until `signal` is aborted; a slow one gets longer ones.
 * Only the first failure is the caller's. Returns a function that refreshes at once. */
export async function live(signal, pauseMs, refresh) {
  const again = () => refresh().catch(() => {});
  const loop = async () => {
    const start = performance.now();

    if (signal.aborted)
      return;
    if (!document.hidden)
      await again();
    setTimeout(loop, Math.max(pauseMs, Math.min(3 * (performance.now() - start), 5 * pauseMs)));
  };

  await refresh();
  setTimeout(loop, pauseMs);
  return again;
}
