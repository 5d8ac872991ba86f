import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { repository } from "./muster.ts";

export const pages = globSync(["*.md", "docs/**/*.md"], { cwd: repository });

export const read = (...path: string[]) => readFileSync(join(repository, ...path), "utf8");

const fence = /^( *)```(\w*)\n(.*?)^ *```/gms;

/** A page's fenced blocks, in order. */
export const blocksOf = (page: string) =>
  [...read(page).matchAll(fence)].map(([, indent, language, text]) => ({
    language,
    text: text.replace(new RegExp(`^${indent}`, "gm"), ""),
  }));

export const blocks = (page: string, ...languages: string[]) =>
  blocksOf(page).flatMap(({ language, text }) => (languages.includes(language) ? text : []));

/** A page without its fenced blocks. */
export const proseOf = (page: string) => read(page).replace(fence, "");

export const codeSpans = (text: string) => [...text.matchAll(/`([^`]+)`/g)].map(([, code]) => code);
