// Each script asks `muster completion suggest`, so it holds no list of its own and stays right across upgrades.

/** The whole answer where a path belongs. Any other has a word, a tab and its description on each line. */
export const FILES = ':files';

// Bash splits words at = and :, and replaces only the last piece. This works in macOS's bash 3.2 too.
const bash = `_muster() {
  local line=\${COMP_LINE:0:COMP_POINT} words word description
  read -r -a words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=('')
  local typed=\${words[\${#words[@]}-1]}
  local kept=\${typed%"$2"}
  COMPREPLY=()
  while IFS=$'\\t' read -r word description; do
    [[ $word == ${FILES} ]] && return
    COMPREPLY+=("\${word#"$kept"}")
  done < <(command muster completion suggest -- "\${words[@]:1}" 2>/dev/null)
  compopt +o default 2>/dev/null
}
complete -o default -F _muster muster`;

const zsh = `#compdef muster
_muster() {
  local -a lines
  lines=(\${(f)"$(command muster completion suggest -- "\${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  if [[ $lines[1] == ${FILES} ]]; then
    compset -P '--*='
    _files
  else
    lines=(\${\${lines%$'\\t'}/$'\\t'/:})
    _describe muster lines
  fi
}
if [[ $funcstack[1] == _muster ]]; then _muster "$@"; else compdef _muster muster; fi`;

const fish = `function __muster_complete
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l lines (command muster completion suggest -- $words[2..] "$typed" 2>/dev/null)
    if test "$lines[1]" = ${FILES}
        __fish_complete_path "$typed"
    else
        string join \\n -- $lines
    end
end
complete --command muster --no-files --arguments '(__muster_complete)'`;

export const SHELLS = {
  bash: { script: bash, setUp: 'echo \'eval "$(muster completion bash)"\' >> ~/.bashrc' },
  zsh: { script: zsh, setUp: 'echo \'eval "$(muster completion zsh)"\' >> ~/.zshrc' },
  fish: { script: fish, setUp: 'muster completion fish > ~/.config/fish/completions/muster.fish' },
};
