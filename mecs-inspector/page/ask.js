// Asks the inspector.

import { redraw } from "./state.js";

/** @import { Answers } from "./answers.js" */
/** @typedef {{ error: string, needs_game?: boolean, is_lost?: boolean }} Failure */

export const RETRY_MS = 2000;
const GATHER_MS = 40;

/** How many questions wait for their answers. */
export const traffic = { waiting: 0 };

/**
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {object} question
 * @returns {Promise<{ answer: Answers[Name] } | Failure>}
 */
export async function ask(name, question) {
  try {
    const response = await fetch("ask", { method: "POST", body: JSON.stringify({ ask: name, ...question }) });
    if (response.ok) return { answer: await response.json() };
    if (response.status === 422) return await response.json();
    return { error: await response.text(), is_lost: response.status === 403 };
  } catch {
    return { error: "The inspector does not answer. Its process may have stopped.", is_lost: true };
  }
}

/**
 * The newest answer to one kind of question. It has one question out at a time and skips those that
 * were overtaken, so scrubbing is as quick as the answers are.
 * @template {keyof Answers} Name
 */
export class Feed {
  /** @type {Answers[Name] | null} */
  answer = null;
  /** @type {Failure | null} */
  failure = null;
  #name;
  #restFactor;
  #asked = "";
  #topic = "";
  #isBusy = false;
  #restsUntil = 0;

  /**
   * @param {Name} name
   * @param {number} restFactor How many times as long as an answer took it waits before asking on the same topic.
   */
  constructor(name, restFactor = 0) {
    this.#name = name;
    this.#restFactor = restFactor;
  }

  /**
   * @param {object} question
   * @param {string} topic The last answer stays until the next comes, unless this has changed.
   * @param {unknown} version The same question is asked again whenever this has changed.
   */
  want(question, topic = "", version = null) {
    if (topic !== this.#topic) {
      [this.#topic, this.#asked, this.#restsUntil] = [topic, "", 0];
      [this.answer, this.failure] = [null, null];
    }
    const key = JSON.stringify([question, version]);
    if (key !== this.#asked && !this.#isBusy && performance.now() >= this.#restsUntil) {
      this.#asked = key;
      void this.#send(question, topic);
    }
    return this;
  }

  /**
   * @param {object} question
   * @param {string} topic
   */
  async #send(question, topic) {
    const began = performance.now();
    this.#isBusy = true;
    traffic.waiting += 1;
    const result = await ask(this.#name, question);
    this.#isBusy = false;
    const isLost = "error" in result && result.is_lost;
    if (topic === this.#topic) {
      // What a process said last is worth keeping once it has stopped.
      [this.answer, this.failure] = "answer" in result ? [result.answer, null] : [isLost ? this.answer : null, result];
    }
    if (isLost) this.#asked = "";
    const rest = isLost ? RETRY_MS : topic === this.#topic ? this.#restFactor * (performance.now() - began) : 0;
    this.#restsUntil = performance.now() + rest;
    if (rest > 0) setTimeout(redraw, rest + 5);
    traffic.waiting -= 1;
    // Answers that come close together are drawn together.
    if (traffic.waiting === 0) redraw();
    else setTimeout(() => traffic.waiting > 0 && redraw(), GATHER_MS);
  }
}
