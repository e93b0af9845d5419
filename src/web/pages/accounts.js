// accounts.js - budgets, and one account as its coordinator wants to see it.

import {get, mayActAs, path, session} from './api.js';
import {card, facts, h, heading, link, meter, table} from './dom.js';
import {day, hours} from './format.js';
import {settingsLink} from './settings.js';

const MONTH_MS = 30 * 24 * 3600e3;

const BUDGET_COLUMNS = [
  ['Of', ({name, kind}) => kind === 'account' ? link('accounts', name) : `${kind} ${name}`],
  ['Unit', (budget) => budget.unit],
  ['Budget', (budget) => hours(budget.budget), 'number'],
  ['Spent', (budget) => hours(budget.spent), 'number'],
  ['Set aside for running jobs', (budget) => hours(budget.committed), 'number'],
  ['Left', (budget) => hours(budget.left), 'number'],
  ['Used up', (budget) => meter(1 - budget.left / budget.budget), 'prose'],
  ['Renews', (budget) => budget.renews && day(budget.renews)],
  ['Runs out at this pace', (budget) => budget.runs_out && day(budget.runs_out)],
];

const MEMBER_COLUMNS = [['User', (member) => member.user],
  ...[['Core-hours', 'cpu_seconds'], ['GPU-hours', 'gpu_seconds'], ['Billing-hours', 'billing_seconds']]
    .map(([title, key]) => [title, (member) => hours(member[key] ?? 0), 'number'])];

async function budgets() {
  const answer = await get('budgets', mayActAs('operator') ? {} : {owner: session.caller.name});

  return answer.budgets.map(({name, attributes}) => ({name, ...attributes}));
}

export async function accounts() {
  const [all, {accounts: known}] = await Promise.all([budgets(), get('accounts')]);
  const own = known.filter(({attributes: {members = [], coordinators = []}}) =>
    [...members, ...coordinators].includes(session.caller.name));

  return [heading('Accounts'),
    own.length > 0 && card('Yours', h('.row', own.map(({name}) => link('accounts', name)))),
    card('Budgets', table(BUDGET_COLUMNS, all, 'No budget applies.'))];
}

export async function account({name}) {
  const [{attributes, text}, all] = await Promise.all([get(path`accounts/${name}`), budgets()]);
  const own = all.filter((budget) => budget.kind !== 'qos' && budget.name.split(':')[0] === name);
  const from = own.find((budget) => budget.period_start)?.period_start ?? Date.now() - MONTH_MS;
  const {users} = await get(path`accounts/${name}/usage`, {from});
  const idle = (attributes.members ?? []).filter((user) => !users.some((each) => each.user === user));

  return [heading(`Account ${name}`, h('a.button', {href: settingsLink('accounts', name)}, 'Settings')),
    card('Budgets', table(BUDGET_COLUMNS, own, 'It has no budget of its own.')),
    h('.columns',
      card(`Members, and their use since ${day(from)}`, table(MEMBER_COLUMNS,
        [...users.sort((a, b) => b.billing_seconds - a.billing_seconds), ...idle.map((user) => ({user}))], 'It has no members.')),
      card('Attributes', facts(Object.entries(text))))];
}
