// app.js - signing in and out, and which page is shown.

import {account, accounts} from './accounts.js';
import {adoptToken, get, request, session} from './api.js';
import {ask, card, field, fill, h, notify} from './dom.js';
import {forgetDrafts, hasDraftAt, hasDrafts} from './drafts.js';
import {job} from './job.js';
import {jobs} from './jobs.js';
import {node, nodes} from './nodes.js';
import {headsView, overview} from './overview.js';
import {forgetPage, keepPulse, takePulse} from './pulse.js';
import {schedule} from './schedule.js';
import {settings} from './settings.js';
import {submit} from './submit.js';
import {usage} from './usage.js';

// A page takes {name, parameters, signal}, and gives its elements. The signal ends its refreshing.
const PAGES = {
  '': overview, jobs, 'jobs/': job, submit, nodes, 'nodes/': node, schedule, usage, accounts,
  'accounts/': account, settings, 'settings/': settings,
};

const main = document.querySelector('main');
const byId = (id) => document.getElementById(id);
let visit = new AbortController();

function showSignIn(reason) {
  const input = h('input', {type: 'password', name: 'token', required: true, pattern: '\\s*(\\S*#token=)?\\w+\\s*'});
  const signIn = (event) => {
    event.preventDefault();
    adoptToken(input.value.trim().replace(/.*=/, ''));
    show();
  };

  visit.abort();
  adoptToken(null);
  forgetPage();
  fill(byId('account'));
  fill(byId('pulse'));
  main.ariaBusy = main.inert = false;
  main.replaceChildren(card('Sign in', reason && h('p', {role: 'alert'}, reason),
    hasDrafts() && h('p', 'What you have typed is kept.'),
    h('p.quiet', 'Run ', h('code', 'muster token'), ' on a login host, and paste what it prints. The link from ',
      h('code', 'muster web'), ' works too.'),
    h('form.row', {onsubmit: signIn}, field('Token', input), h('button.primary', 'Sign in'))));
  input.focus();
}

async function signOut() {
  const {token} = session;

  if (hasDrafts() && !await ask('Sign out, and lose the edits that you have not saved?', 'Sign out'))
    return;
  forgetDrafts();
  showSignIn();
  await request('me', {method: 'DELETE', token, signal: AbortSignal.timeout(3000)}).then(
    () => notify('good', 'The token is revoked.'),
    () => notify('warn', 'This browser has forgotten the token, but the cluster has not revoked it. ' +
      'Use muster token --revoke when a head leads again.'));
}

const showAccount = () => fill(byId('account'),
  session.caller && h('span', `${session.caller.name} (${session.caller.role})`),
  h('button', {onclick: signOut}, 'Sign out'));

async function greet() {
  const {token} = session;

  showAccount();
  await takePulse();

  const caller = await get('me');

  if (session.token === token)
    session.caller = caller;
  showAccount();
}

function markPlace(page) {
  for (const each of document.querySelectorAll('header nav a')) {
    if (each.hash === `#/${page === 'submit' ? 'jobs' : page}`)
      each.setAttribute('aria-current', 'page');
    else
      each.removeAttribute('aria-current');
  }
}

function awaitRecovery(signal) {
  addEventListener('pulse', () => session.outage || show(), {signal});
  return [card('Waiting for the cluster', h('p', 'This page will appear by itself when the cluster answers again.')),
    headsView(signal)];
}

async function build(signal) {
  const [, page = '', name, query] = location.hash.match(/^#\/(\w*)(?:\/([^?]+))?(?:\?(.*))?$/) ?? [];
  const key = page + (name ? '/' : '');

  markPlace(page);
  try {
    if (!session.caller)
      await greet();
    if (!Object.hasOwn(PAGES, key))
      throw new Error('There is no such page.');
    forgetPage();
    return await PAGES[key]({
      name: name && decodeURIComponent(name), signal,
      parameters: Object.fromEntries(new URLSearchParams(query)),
    });
  } catch (error) {
    if (session.outage || ['no_answer', 'unreachable'].includes(error.code))
      return awaitRecovery(signal);
    return card('This page cannot be shown', h('p', {role: 'alert'}, error.message),
      h('button', {onclick: show}, 'Try again'));
  }
}

async function show() {
  document.querySelector('dialog')?.close();
  if (location.hash.startsWith('#token=')) {
    adoptToken(location.hash.slice('#token='.length));
    history.replaceState(null, '', '#/');
  }
  if (!session.token)
    return showSignIn();
  visit.abort();
  main.ariaBusy = main.inert = true;

  const focused = main.contains(document.activeElement) && document.activeElement.name;
  const {signal} = visit = new AbortController();
  const content = await build(signal);

  if (signal.aborted)
    return;
  main.ariaBusy = main.inert = false;
  main.replaceChildren(...[content].flat(Infinity).filter(Boolean));
  document.title = `${main.querySelector('h1, h2').textContent} · muster`;
  (focused && main.querySelector(`[name="${CSS.escape(focused)}"]`) || main).focus({preventScroll: true});
  if (!focused)
    scrollTo(0, 0);
}

function followOtherTab() {
  if (localStorage.getItem('token') === session.token)
    return;
  adoptToken(localStorage.getItem('token'));
  notify('warn', `Another tab has signed ${session.token ? 'in' : 'out'}, and this one has followed.`);
  show();
}

byId('skip').onclick = () => main.focus();
addEventListener('hashchange', ({oldURL}) => {
  if (oldURL && hasDraftAt(new URL(oldURL).hash))
    notify('warn', 'Your edits are not saved yet. They will be there when you go back.');
  show();
});
addEventListener('beforeunload', (event) => { if (hasDrafts()) event.preventDefault(); });
addEventListener('storage', followOtherTab);
addEventListener('signedout', (event) => showSignIn(`You are signed out: ${event.detail}.`));
show();
keepPulse();
