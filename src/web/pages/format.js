// format.js - numbers, times and states as people read them.

import {badge} from './dom.js';

export const count = (number) => (number ?? 0).toLocaleString('en', {maximumFractionDigits: 1});

export function duration(seconds) {
  const two = (number) => String(Math.floor(number)).padStart(2, '0');

  return seconds === undefined ? '' : `${two(seconds / 3600)}:${two(seconds / 60 % 60)}:${two(seconds % 60)}`;
}

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);

  return `${count(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export const clock = (ms) => new Date(ms).toLocaleTimeString([], {timeStyle: 'short'});
export const day = (ms) => new Date(ms).toLocaleDateString([], {month: 'short', day: 'numeric'});
export const moment = (ms) => `${day(ms)}, ${new Date(ms).toLocaleTimeString()}`;

/** "Queued:3 Held:0" as {Queued: 3, Held: 0}. */
export const stateCounts = (text) => Object.fromEntries(
  text.split(' ').map((word) => word.split(':')).map(([state, number]) => [state, Number(number)]));

const JOB_STATES = {
  Q: ['plain', 'queued'], H: ['warn', 'held'], W: ['plain', 'waiting'], R: ['accent', 'running'],
  B: ['accent', 'running'], S: ['odd', 'suspended'], E: ['warn', 'exiting'],
};

export function jobState({job_state: letter, Exit_status: status}) {
  if (letter in JOB_STATES)
    return badge(...JOB_STATES[letter]);
  if (status === undefined)
    return badge('plain', 'ended');
  return status === 0 ? badge('good', 'finished') : badge('bad', `failed (${status})`);
}
