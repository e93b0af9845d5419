// pulse.js - ask each second how the heads stand, and mark the page while what it shows is old.

import {request, session, setOutage} from './api.js';
import {badge, fill} from './dom.js';
import {moment} from './format.js';

const PAUSE_MS = 1000;
const PATIENCE_MS = 5000;
const NO_LEADER = 'No head leads.';

const failures = new Map(); // of the page's refreshes, the last time that each was tried
let freshMs = null;

function markAge() {
  const reason = session.token && (session.outage ?? [...failures.values()][0]?.message);

  document.body.classList.toggle('stale', Boolean(reason));
  fill(document.getElementById('outage'),
    reason && [reason, freshMs && ` The figures on this page are old: they are from ${moment(freshMs)}.`]);
}

export function forgetPage() {
  failures.clear();
  freshMs = session.outage ? null : Date.now();
  markAge();
}

export async function takePulse() {
  let outage;

  try {
    session.status = await (await request('status', {signal: AbortSignal.timeout(PATIENCE_MS)})).json();
    outage = session.status.leader ? null : NO_LEADER;
  } catch (error) {
    session.status = null;
    outage = error.code === 'unreachable' ? 'No head leads, so your token cannot be checked.' : error.message;
  }

  const {name, leader, can_lose: spare, heads} = session.status ?? {};

  setOutage(outage);
  if (name)
    document.getElementById('cluster').textContent = name;
  fill(document.getElementById('pulse'), session.token && (leader
    ? badge(spare > 0 || heads.length === 1 ? 'good' : 'warn', `${leader} leads`)
    : badge('bad', name ? 'no leader' : 'out of touch')));
  markAge();
  dispatchEvent(new Event('pulse'));
}

addEventListener('refreshed', ({detail: {refresh, error}}) => {
  if (error)
    failures.set(refresh, error);
  else
    failures.delete(refresh);
  if (failures.size === 0 && !session.outage)
    freshMs = Date.now();
  markAge();
});

export async function keepPulse() {
  for (;;) {
    await new Promise((resolve) => { setTimeout(resolve, PAUSE_MS); });
    if (session.token && !document.hidden)
      await takePulse();
  }
}
