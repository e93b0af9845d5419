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

const HANDLERS = ['onclick', 'onchange', 'onsubmit'];

const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? node.getAttribute?.('href')}`;

function update(node, draft) {
  if (node instanceof Text) {
    if (draft.data.startsWith(node.data))
      node.appendData(draft.data.slice(node.length));
    else
      node.data = draft.data;
    return node;
  }
  for (const name of new Set([...node.getAttributeNames(), ...draft.getAttributeNames()])) {
    const value = draft.getAttribute(name);

    if (value === null)
      node.removeAttribute(name);
    else if (name === 'style')
      node.style.cssText = value; // the page's security policy forbids the attribute
    else if (value !== node.getAttribute(name))
      node.setAttribute(name, value);
  }
  for (const name of draft.type === 'checkbox' ? [...HANDLERS, 'checked'] : HANDLERS)
    node[name] = draft[name];
  fill(node, [...draft.childNodes]);
  return node;
}

/** Makes the children like these by changing only what differs, so that selected text, typed text
 * and the keyboard's place stay. An old child stands for a new one of the same tag and data-key. */
export function fill(parent, ...children) {
  const spare = [...parent.childNodes];
  const wanted = [...h('', children).childNodes].map((draft) => {
    const key = keyOf(draft), at = spare.findIndex((node) => keyOf(node) === key);

    return at < 0 ? draft : update(spare.splice(at, 1)[0], draft);
  });

  spare.forEach((node) => node.remove());
  wanted.reduce((next, node) => node === next ? next.nextSibling : parent.insertBefore(node, next).nextSibling,
    parent.firstChild);
}

export const percent = (share) => `${(100 * share).toFixed(2)}%`;
export const card = (title, ...children) => h('section.card', {'data-key': title ?? false}, title && h('h2', title), children);
export const badge = (tone, text) => h(`span.badge.${tone}`, text);
export const meter = (share) => h('span.meter', h('i', {style: {width: percent(share || 0)}}));
export const heading = (title, ...rest) => h('.row.apart', h('h1', title), h('.row', rest));
export const legend = (keys) =>
  h('.row.quiet', keys.map(([tone, text]) => h(`span.key.${tone}`, text)));
export const facts = (pairs) => h('dl', pairs.map(([name, value]) =>
  [h('dt', {'data-key': name}, name), h('dd', {'data-key': name}, value)]));
export const link = (page, name, text = name) =>
  h('a', {href: `#/${page}/${encodeURIComponent(name)}`}, text);

/** A column is [title, what it shows of a row, its class]. */
export function table(columns, rows, ifEmpty) {
  const cell = (tag, kind, content) => h(kind ? `${tag}.${kind}` : tag, [content]);

  if (rows.length === 0)
    return h('p.quiet', ifEmpty);
  return h('.scroll', h('table',
    h('thead', h('tr', columns.map(([title, , kind]) => cell('th', kind, title)))),
    h('tbody', rows.map((row) => h('tr', {'data-key': row.name},
      columns.map(([, of, kind]) => cell('td', kind, of(row))))))));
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

/** Returns a function that takes the notice away. */
export function notify(tone, text) {
  const remove = () => notice.remove();
  const notice = h(`.notice.${tone}`, h('span', text), h('button', {'aria-label': 'Dismiss', onclick: remove}, '×'));

  document.getElementById('notices').append(notice);
  setTimeout(remove, tone === 'good' ? 4000 : 15000);
  return remove;
}

/** Resolves to whether the user has pressed the button that says `yes`. */
export const ask = (question, yes, ...details) => new Promise((resolve) => {
  const answer = (value) => () => dialog.close(value);
  const dialog = h('dialog', {'aria-label': question}, h('.stack', h('h2', question), details,
    h('.row', h('button', {onclick: answer(''), autofocus: true}, 'Cancel'), h('button.primary', {onclick: answer('yes')}, yes))));

  dialog.onclose = () => {
    dialog.remove();
    resolve(dialog.returnValue === 'yes');
  };
  document.body.append(dialog);
  dialog.showModal();
});

export function download(name, parts) {
  const href = URL.createObjectURL(new Blob(parts));

  h('a', {href, download: name}).click();
  URL.revokeObjectURL(href);
}
