// nodes.js - the map of nodes, and one node with its switch for maintenance.

import {change, get, live, mayActAs, path} from './api.js';
import {badge, card, facts, field, fill, filters, h, heading, legend, link, meter, notify, percent, select} from './dom.js';
import {count, inLocalTime, shownValues} from './format.js';
import {settingsLink} from './settings.js';

const MOST_WITH_NAMES = 240; // more are drawn as dots
const KINDS = [['good', 'free'], ['accent', 'busy'], ['warn', 'offline'], ['bad', 'down'], ['odd', 'provisioning']];

const REASON_MARK = 'In maintenance: '; // in a comment, after what it had before

// A node may be both down and offline.
const isOfKind = (state, kind) => state.replace(/^job.*/, 'busy').includes(kind);
const kindOf = (state) => [...KINDS].reverse().find(([, kind]) => isOfKind(state, kind));

function tile({name, attributes}, isDot) {
  const [tone, kind] = kindOf(attributes.state);
  const used = attributes['resources_assigned.ncpus'], all = attributes['resources_available.ncpus'];
  const reason = inLocalTime(attributes.comment ?? '') || (attributes.maintenance && `Maintenance ${attributes.maintenance}`) ||
    (attributes.resv && `Reserved for ${attributes.resv}`);
  const title = `${name}: ${attributes.state}, ${used} of ${all} CPUs in use${reason ? `. ${reason}` : ''}`;
  const href = path`#/nodes/${name}`;

  if (isDot)
    return h(`a.${tone}`, {href, title, tabindex: -1,
      style: {'--load': percent(kind === 'free' ? 0.25 + 0.75 * used / all : 1)}});
  return h(`a.${tone}`, {href, title},
    h('strong', name), meter(used / all), h('small', `${attributes.state.replace(/^job.*/, kind)} · ${used}/${all}`),
    reason && h('small.reason', reason));
}

export async function nodes({parameters: {search = '', state}, signal}) {
  const view = h('.stack');

  await live(signal, 3000, async () => {
    const all = (await get('nodes')).nodes.filter(({name}) => name.includes(search));
    const inState = (kind) => all.filter(({attributes}) => isOfKind(attributes.state, kind));
    const shown = state ? inState(state) : all;
    const areDots = shown.length > MOST_WITH_NAMES;

    fill(view, legend(KINDS.map(([tone, kind]) => [tone, `${count(inState(kind).length)} ${kind}`])),
      areDots && h('p.quiet', 'A stronger colour is a fuller node. Narrow the search to see their names.'),
      shown.length ? h(areDots ? '.map.dense' : '.map', shown.map((each) => tile(each, areDots)))
        : h('p.quiet', 'No node matches.'));
  });
  return [heading('Nodes'),
    filters('nodes', field('Name has', h('input', {type: 'search', name: 'search', value: search})),
      field('State', select({name: 'state'}, [['', 'Any'], ...KINDS.map(([, kind]) => kind)], state)),
      h('button', 'Search')),
    card(null, view)];
}

function maintenance(name, isOffline, refresh) {
  const set = async (event) => {
    const reason = event.target.elements.reason?.value.trim();
    const route = path`nodes/${name}`;

    event.preventDefault();

    const {attributes: {comment: now = ''}} = await get(route);
    const kept = now.split(REASON_MARK)[0].replace(/ \| $/, '');
    const comment = [kept, reason && REASON_MARK + reason].filter(Boolean).join(' | ');

    if (await change('PATCH', route, {attributes: {state: isOffline ? 'free' : 'offline', comment}})) {
      const isDown = (await get(route)).text.state.includes('down');

      notify(isOffline && isDown ? 'warn' : 'good', !isOffline ? `${name} is in maintenance.`
        : isDown ? `${name} is out of maintenance, but still down.` : `${name} is back in service.`);
    }
    refresh();
  };

  if (!mayActAs('operator'))
    return h('p.quiet', 'Operators can take a node into maintenance.');
  return h('form.row', {onsubmit: set}, isOffline ? h('button.primary', 'Return to service')
    : [field('Reason', h('input', {name: 'reason'})), h('button', 'Take into maintenance')]);
}

export async function node({name, signal}) {
  const [state, control, running, details] = ['span', '', '.row', ''].map((s) => h(s));
  const refresh = await live(signal, 2000, async () => {
    const {attributes, text: {jobs = '', ...text}} = await get(path`nodes/${name}`);
    const ids = [...new Set(jobs.match(/[^ ,/]+(?=\/)/g))];

    fill(state, badge(kindOf(text.state)[0], text.state));
    fill(control, maintenance(name, text.state.includes('offline'), () => refresh()));
    fill(running, ids.length ? ids.map((id) => link('jobs', id)) : h('span.quiet', 'None.'));
    fill(details, facts(shownValues({attributes, text})));
  });

  return [h('.row.apart', h('.row', h('h1', name), state),
    h('a.button', {href: settingsLink('nodes', name)}, 'Its queue and other settings')), h('.columns',
    h('.stack', card('Maintenance', h('p.quiet', 'Its jobs run to their end, and no others start.'), control),
      card('Jobs', running)),
    card('Attributes', details))];
}
