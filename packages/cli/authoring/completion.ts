import type { Command } from "commander";
import { quote } from "#schedulers/shell-text";
import { print } from "../output.ts";

interface Word {
  text: string;
  about: string;
}

/** What may follow one verb, such as `muster schedule add`. With no `words`, the shell offers files. */
interface Verb {
  path: string;
  words: Word[];
  options: Word[];
}

function verbsOf(command: Command, path: string): Verb[] {
  const help = command.createHelp();
  const words = [
    ...command.commands.map((each) => ({ text: each.name(), about: help.subcommandDescription(each) })),
    ...command.registeredArguments.flatMap(({ argChoices = [] }) => argChoices.map((text) => ({ text, about: "" }))),
  ];
  const options = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)].flatMap(
    ({ long, description }) => (long ? [{ text: long, about: description }] : []),
  );
  return [{ path, words, options }, ...command.commands.flatMap((each) => verbsOf(each, `${path} ${each.name()}`))];
}

const nested = (verbs: Verb[]) => verbs.slice(1).map(({ path }) => `'${path}'`);

/** Fish has no `$'...'`. */
const fishQuote = (text: string) => `'${text.replace(/['\\]/g, "\\$&")}'`;

/** The part that bash and zsh share: finds the verb among the words typed so far, and sets `next` and `flags`. */
function lookUp(verbs: Verb[], typed: string, spell: (word: Word) => string): string {
  const array = (words: Word[]) => `(${words.map((word) => quote(spell(word))).join(" ")})`;
  return `  local verb=muster word
  local -a next flags
  for word in ${typed}; do
    case "$verb $word" in ${nested(verbs).join("|")}) verb="$verb $word" ;; esac
  done
  case $verb in
${verbs.map(({ path, words, options }) => `    ${quote(path)}) next=${array(words)} flags=${array(options)} ;;`).join("\n")}
  esac`;
}

const scripts = {
  bash: (verbs: Verb[]) => `_muster() {
${lookUp(verbs, '"${COMP_WORDS[@]:1:COMP_CWORD-1}"', ({ text }) => text)}
  word=\${COMP_WORDS[COMP_CWORD]}
  [[ $word == -* ]] && next=("\${flags[@]}")
  COMPREPLY=($(compgen -W "\${next[*]}" -- "$word"))
}
complete -o default -F _muster muster`,

  zsh: (verbs: Verb[]) => `_muster() {
${lookUp(verbs, '"${(@)words[2,CURRENT-1]}"', ({ text, about }) => (about ? `${text}:${about}` : text))}
  [[ $PREFIX == -* ]] && next=("\${flags[@]}")
  if (( $#next )); then _describe muster next; else _files; fi
}
compdef _muster muster`,

  fish: (verbs: Verb[]) => `function __muster_at
    set -l verb muster
    for word in (commandline -opc)[2..]
        contains -- "$verb $word" ${nested(verbs).join(" ")}; and set verb "$verb $word"
    end
    test "$verb" = "$argv"
end
${verbs.flatMap(fishLines).join("\n")}`,
};

function fishLines({ path, words, options }: Verb): string[] {
  const start = `complete -c muster -n '__muster_at ${path}'`;
  return [
    ...words.map(({ text, about }) => `${start} -f -a ${text} -d ${fishQuote(about)}`),
    ...options.map(({ text, about }) => `${start} -l ${text.slice(2)} -d ${fishQuote(about)}`),
  ];
}

export function completion(shell: keyof typeof scripts, program: Command): void {
  print(scripts[shell](verbsOf(program, "muster")));
}
