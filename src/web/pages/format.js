// format.js - numbers, times and states as people read them.

import {badge} from './dom.js';

export const count = (number) => (number ?? 0).toLocaleString('en', {maximumFractionDigits: 1});

export const hours = (seconds) => (seconds / 3600).toLocaleString('en', {minimumFractionDigits: 2, maximumFractionDigits: 2});

export function duration(seconds) {
  const two = (number) => String(Math.floor(number)).padStart(2, '0');

  return seconds === undefined ? '' : `${two(seconds / 3600)}:${two(seconds / 60 % 60)}:${two(seconds % 60)}`;
}

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);

  return `${count(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export const clock = (ms) => new Date(ms).toLocaleTimeString([], {timeStyle: 'short'});
export const day = (ms) => new Date(ms).toLocaleDateString([], {month: 'short', day: 'numeric',
  year: new Date(ms).getFullYear() === new Date().getFullYear() ? undefined : 'numeric'});
export const moment = (ms) => `${day(ms)}, ${new Date(ms).toLocaleTimeString()}`;

/** The heads write times in UTC, and the console shows all in the browser's zone. */
export const inLocalTime = (text) =>
  text.replace(/(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC/g, (_, date, time) => moment(new Date(`${date}T${time}Z`)));

/** An object's [name, text] pairs. What a user has written is left as it is. */
export const shownValues = ({attributes, text}) => Object.entries(text).map(([name, value]) =>
  [name, typeof attributes[name] === 'number' || name === 'comment' ? inLocalTime(value) : value]);

/** As a datetime-local input has it, which leaves out seconds that are 0. */
export const localInput = (ms) =>
  new Date(ms - 60e3 * new Date(ms).getTimezoneOffset()).toISOString().slice(0, 19).replace(/:00$/, '');

/** "Queued:3 Held:0" as {Queued: 3, Held: 0}. */
export const stateCounts = (text) => Object.fromEntries(
  text.split(' ').map((word) => word.split(':')).map(([state, number]) => [state, Number(number)]));

const JOB_STATES = {
  Q: ['plain', 'queued'], H: ['warn', 'held'], W: ['plain', 'waiting'], R: ['accent', 'running'],
  B: ['accent', 'running'], S: ['odd', 'suspended'], E: ['warn', 'exiting'],
};

const ENDS = {'-29': 'out of walltime', '-28': 'out of CPU time', '-27': 'out of memory', '-4': 'node failed', '-1': 'not started'};

export function jobState({job_state: letter, Exit_status: status, deleted}) {
  if (letter in JOB_STATES)
    return badge(...JOB_STATES[letter]);
  if (deleted || status === undefined)
    return badge('plain', deleted ? 'deleted' : 'ended');
  if (status in ENDS)
    return badge('bad', ENDS[status]);
  return status === 0 ? badge('good', 'finished') : badge('bad', `failed (${status})`);
}
