// app.js - signing in, the pulse in the header, and which page is shown.

import {change, get, live, session} from './api.js';
import {badge, card, field, fill, h} from './dom.js';
import {job} from './job.js';
import {jobs} from './jobs.js';
import {node, nodes} from './nodes.js';
import {overview} from './overview.js';
import {schedule} from './schedule.js';
import {settings} from './settings.js';
import {submit} from './submit.js';
import {usage} from './usage.js';

// A page takes {name, parameters, signal}, and gives its elements. The signal ends its refreshing.
const PAGES = {
  '': overview, jobs, 'jobs/': job, submit, nodes, 'nodes/': node, schedule, usage, settings,
  'settings/': settings,
};

const main = document.querySelector('main');
const byId = (id) => document.getElementById(id);
let visit = new AbortController();

function showSignIn(reason) {
  const input = h('input', {type: 'password', name: 'token', required: true, pattern: '\\s*\\w+\\s*'});
  const signIn = (event) => {
    event.preventDefault();
    session.token = input.value.trim();
    show();
  };

  visit.abort();
  session.token = session.caller = null;
  fill(byId('account'));
  fill(byId('pulse'));
  fill(main, card('Sign in', reason && h('p', {role: 'alert'}, reason),
    h('p.quiet', 'Run ', h('code', 'muster token'), ' on a login host, and paste what it prints.'),
    h('form.row', {onsubmit: signIn}, field('Token', input), h('button.primary', 'Sign in'))));
  input.focus();
}

async function takePulse() {
  if (!session.token)
    return;
  try {
    const {name, leader, can_lose: spare, heads} = session.status = await get('status');

    byId('cluster').textContent = name;
    fill(byId('pulse'), !leader ? badge('bad', 'no leader')
      : badge(spare > 0 || heads.length === 1 ? 'good' : 'warn', `${leader} leads`));
  } catch (error) {
    session.status = null;
    fill(byId('pulse'), session.token && badge('bad', 'out of touch'));
  }
  dispatchEvent(new Event('pulse'));
}

async function greet() {
  const signOut = async () => await change('DELETE', 'me', null, 'The token is revoked.') && showSignIn();

  takePulse();
  session.caller = await get('me');
  fill(byId('account'), h('span', `${session.caller.name} (${session.caller.role})`),
    h('button', {onclick: signOut}, 'Sign out'));
}

function markPlace(page) {
  for (const each of document.querySelectorAll('header nav a')) {
    if (each.hash === `#/${page === 'submit' ? 'jobs' : page}`)
      each.setAttribute('aria-current', 'page');
    else
      each.removeAttribute('aria-current');
  }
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
    return await PAGES[key]({
      name: name && decodeURIComponent(name), signal,
      parameters: Object.fromEntries(new URLSearchParams(query)),
    });
  } catch (error) {
    return card('This page cannot be shown', h('p', {role: 'alert'}, error.message),
      h('button', {onclick: show}, 'Try again'));
  }
}

async function show() {
  if (location.hash.startsWith('#token=')) {
    session.token = location.hash.slice('#token='.length);
    session.caller = null;
    history.replaceState(null, '', '#/');
  }
  if (!session.token)
    return showSignIn();
  visit.abort();

  const {signal} = visit = new AbortController();
  const content = await build(signal);
  const focused = main.contains(document.activeElement) && document.activeElement.name;

  if (signal.aborted)
    return;
  main.replaceChildren(...[content].flat().filter(Boolean));
  document.title = `${main.querySelector('h1, h2').textContent} · muster`;
  (focused && main.querySelector(`[name="${CSS.escape(focused)}"]`) || main).focus({preventScroll: true});
  if (!focused)
    scrollTo(0, 0);
}

byId('skip').onclick = () => main.focus();
addEventListener('hashchange', show);
addEventListener('signedout', (event) => showSignIn(`You are signed out: ${event.detail}.`));
show();
live(new AbortController().signal, 1000, takePulse);
