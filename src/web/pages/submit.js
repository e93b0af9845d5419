// submit.js - the form that submits a script.

import {change, get} from './api.js';
import {card, field, fill, h, heading, select} from './dom.js';
import {keepDraft} from './drafts.js';

async function send(event, forgetDraft) {
  const {script, directory, ...attributes} = Object.fromEntries(new FormData(event.target));
  const button = event.target.querySelector('button');
  const complain = (text) => fill(event.target.querySelector('[role=alert]'), text);

  event.preventDefault();
  complain();
  button.disabled = true;

  const made = await change('POST', 'jobs', {script, attributes, directory: directory || undefined},
    'The job is submitted.', complain);

  button.disabled = false;
  if (made) {
    forgetDraft();
    location.hash = `/jobs/${encodeURIComponent(made.name)}`;
  }
}

export async function submit() {
  const {queues} = await get('queues');
  const open = queues.filter(({attributes}) => attributes.enabled && !attributes.from_route_only);
  const script = h('textarea', {name: 'script', rows: 14, required: true, spellcheck: 'false'});
  const load = async ({target}) => {
    script.value = await target.files[0].text();
    script.dispatchEvent(new Event('input', {bubbles: true}));
  };
  const input = (name, placeholder) => h('input', {name, placeholder});
  const form = h('form.stack', {onsubmit: (event) => send(event, forgetDraft)},
    field('Script', script, 'Its #PBS or #SBATCH lines count, unless a field below says otherwise.'),
    h('.fields',
      field('Or take it from a file', h('input', {type: 'file', onchange: load})),
      field('Queue', select({name: 'queue'}, [['', 'As the script says, or the default'], ...open.map(({name}) => name)])),
      field('Name', input('Job_Name')),
      field('Resources', input('Resource_List.select', '1:ncpus=4:mem=8gb')),
      field('Walltime', input('Resource_List.walltime', '01:00:00')),
      field('Directory for its output', input('directory', 'Your home'))),
    h('.row', h('button.primary', 'Submit'), h('span.bad.trouble', {role: 'alert'})));
  const forgetDraft = keepDraft(form);

  return [heading('Submit a job'), card(null, form)];
}
