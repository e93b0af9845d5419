// dom.js - building elements. Strings become text nodes, and nothing here parses HTML.

/** h('a.button', {href, onclick, style: {left}}, child...), where the properties may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag || 'div');
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};

  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name === 'style')
      Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else if (name.startsWith('on'))
      element[name] = value;
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true && !name.startsWith('aria') ? '' : value);
  }
  element.append(...flatten(rest));
  return element;
}

const flatten = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** Replaces the children if they differ, and keeps the keyboard's place among them. */
export function fill(parent, ...children) {
  const draft = h('div', children);

  if (draft.innerHTML === parent.innerHTML)
    return;

  const key = (element) => element.getAttribute('href') ?? element.textContent;
  const focused = parent.contains(document.activeElement) && key(document.activeElement);

  parent.replaceChildren(...draft.childNodes);
  [...parent.querySelectorAll('a, button')].find((each) => key(each) === focused)?.focus();
}

export const percent = (share) => `${(100 * share).toFixed(2)}%`;
export const card = (title, ...children) => h('section.card', title && h('h2', title), children);
export const badge = (tone, text) => h(`span.badge.${tone}`, text);
export const meter = (share) => h('span.meter', h('i', {style: {width: percent(share || 0)}}));
export const heading = (title, ...rest) => h('.row.apart', h('h1', title), h('.row', rest));
export const legend = (keys) =>
  h('.row.quiet', keys.map(([tone, text]) => h(`span.key.${tone}`, text)));
export const facts = (pairs) => h('dl', pairs.map(([name, value]) => [h('dt', name), h('dd', value)]));
export const link = (page, name, text = name) =>
  h('a', {href: `#/${page}/${encodeURIComponent(name)}`}, text);

/** A column is [title, what it shows of a row, its class]. */
export function table(columns, rows, ifEmpty) {
  const cell = (tag, kind, content) => h(kind ? `${tag}.${kind}` : tag, [content]);

  if (rows.length === 0)
    return h('p.quiet', ifEmpty);
  return h('.scroll', h('table',
    h('thead', h('tr', columns.map(([title, , kind]) => cell('th', kind, title)))),
    h('tbody', rows.map((row) => h('tr', columns.map(([, of, kind]) => cell('td', kind, of(row))))))));
}

export const field = (title, control, help) => h('label', h('span', title), control, help && h('small', help));

/** A choice is a value, or [value, text]. */
export const select = (properties, choices, chosen) => h('select', properties, choices.map((choice) => {
  const [value, text = value] = [choice].flat();

  return h('option', {value, selected: value === chosen}, text);
}));

/** A form whose fields are the page's parameters. */
export function filters(page, ...children) {
  const go = (event) => {
    const given = [...new FormData(event.currentTarget)].filter(([, value]) => value);

    event.preventDefault();
    location.hash = `/${page}?${new URLSearchParams(given)}`;
  };

  return h('form.row', {onsubmit: go, onchange: (event) => event.target.matches('select') && go(event)},
    children);
}

export function notify(tone, text) {
  const notice = h(`.notice.${tone}`, text);

  document.getElementById('notices').append(notice);
  setTimeout(() => notice.remove(), tone === 'good' ? 4000 : 15000);
}
