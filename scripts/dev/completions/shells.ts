// One completion file for each of bash, zsh and fish. A verb is always the first word.
import { shellQuote } from "@drover/core/cli/quote";
import type { Option, Spec, Value } from "./spec";

function functionName({ name }: Spec): string {
  return `_drover_${name.replace(/\W/g, "_")}`;
}

function bashValue(value: Value): string {
  if (value === "file") return "kind=-f";
  if (value === "folder") return "kind=-d";
  return typeof value === "string" ? "words=" : `words=${shellQuote(value.join(" "))}`;
}

function bashBranch(pattern: string, { options }: Spec): string {
  const valued = options.filter(({ value }) => value !== "none");
  return `    ${pattern})
      case $previous in
${valued.map(({ name, value }) => `        --${name}) ${bashValue(value)} ;;\n`).join("")}\
        *) words="$words ${options.map(({ name }) => `--${name}`).join(" ")}" ;;
      esac
      ;;`;
}

/** It needs neither the bash-completion package nor a bash newer than 3.2. */
function bash(spec: Spec): string {
  return `${functionName(spec)}() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} verb=\${COMP_WORDS[1]} words= kind= word
  COMPREPLY=()
  for word in "\${COMP_WORDS[@]:0:COMP_CWORD}"; do [ "$word" != -- ] || return 0; done
  # bash splits --flag=value in three.
  if [ "$current" = = ]; then current=; elif [ "$previous" = = ]; then previous=\${COMP_WORDS[COMP_CWORD-2]}; fi
  if [ "$COMP_CWORD" -eq 1 ]; then verb= words=${shellQuote(spec.verbs.map(({ name }) => name).join(" "))}; fi
  case $verb in
${[...spec.verbs.map((verb) => bashBranch(verb.name, verb)), bashBranch("*", spec)].join("\n")}
  esac
  if [ -n "$kind" ]; then
    compopt -o filenames 2>/dev/null
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen "$kind" -- "$current")
  else
    COMPREPLY=($(compgen -W "$words" -- "$current"))
  fi
}
complete -F ${functionName(spec)} ${spec.name}
`;
}

function zshOption({ name, description, value, repeats }: Option): string {
  const flag = `${repeats ? "*" : ""}--${name}`;
  const explained = `[${description.replace(/[\\[\]:]/g, "\\$&")}]`;
  if (value === "none") return shellQuote(`${flag}${explained}`);
  const actions = { text: " ", file: "_files", folder: "_files -/" };
  const action = typeof value === "string" ? actions[value] : `(${value.join(" ")})`;
  return shellQuote(`${flag}=${explained}:${name}:${action}`);
}

function zshArguments({ options }: Spec): string {
  return ["_arguments -S", ...options.map(zshOption), "'*: :_default'"].join(" \\\n      ");
}

function zsh(spec: Spec): string {
  if (spec.verbs.length === 0) return `#compdef ${spec.name}\n${zshArguments(spec)}\n`;
  const branch = (verb: Spec): string => `  ${verb.name})
    shift words
    (( CURRENT-- ))
    ${zshArguments(verb)}
    ;;`;
  return `#compdef ${spec.name}
if (( CURRENT == 2 )) && [[ $PREFIX != -* ]]; then
  local -a verbs=(${spec.verbs.map(({ name, summary }) => shellQuote(summary ? `${name}:${summary}` : name)).join(" ")})
  _describe verb verbs
  return
fi
case $words[2] in
${spec.verbs.map(branch).join("\n")}
  *)
    ${zshArguments(spec)}
    ;;
esac
`;
}

function fishQuote(text: string): string {
  return `'${text.replace(/[\\']/g, "\\$&")}'`;
}

function fishOption({ name, description, value }: Option): string {
  const takes = { none: "", text: " -x", file: " -r -F", folder: " -x -a '(__fish_complete_directories)'" };
  const rest = typeof value === "string" ? takes[value] : ` -x -a ${fishQuote(value.join(" "))}`;
  return `-l ${name}${rest} -d ${fishQuote(description)}`;
}

function fish(spec: Spec): string {
  const verbIs = `${functionName(spec)}_verb`;
  const line = (condition: string, rest: string): string =>
    `complete -c ${spec.name} -n ${fishQuote(condition)} ${rest}\n`;
  const first = "test (count (commandline -opc)) -eq 1";
  const noVerb = `not ${verbIs} ${spec.verbs.map(({ name }) => name).join(" ")}`;
  return [
    `function ${verbIs}\n    set -l words (commandline -opc)\n    contains -- "$words[2]" $argv\nend\n`,
    `complete -c ${spec.name} -f\n`,
    ...spec.options.map((option) => line(noVerb, fishOption(option))),
    ...spec.verbs.flatMap((verb) => [
      line(first, `-a ${verb.name} -d ${fishQuote(verb.summary)}`),
      ...verb.options.map((option) => line(`${verbIs} ${verb.name}`, fishOption(option))),
    ]),
  ].join("");
}

/** Each file's text, by its path under a prefix's `share`. */
export function completionFiles(spec: Spec): Record<string, string> {
  return {
    [`bash-completion/completions/${spec.name}`]: bash(spec),
    [`zsh/site-functions/_${spec.name}`]: zsh(spec),
    [`fish/vendor_completions.d/${spec.name}.fish`]: fish(spec),
  };
}
