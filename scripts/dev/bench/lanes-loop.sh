#!/usr/bin/env bash
# The baseline: git's facts of every lane, one lane at a time. Run it in the main checkout. For each lane it prints
# BRANCH CHANGED AHEAD BEHIND LANDED CONFLICTS, and then each file that several lanes touch.
set -u
base=main
touched=''
while IFS= read -r line; do
  case $line in
    'worktree '*) path=${line#worktree } && continue ;;
    'branch refs/heads/pm/'*) branch=${line#branch refs/heads/} ;;
    *) continue ;;
  esac
  changes=$(git -C "$path" --no-optional-locks status --porcelain --untracked-files=all)
  changed=0 landed=false conflicts=false files=''
  while IFS= read -r change; do
    [ -z "$change" ] || { changed=$((changed + 1)) && touched+=${change:3}$'\n'; }
  done <<<"$changes"
  read -r behind ahead <<<"$(git rev-list --left-right --count "$base...$branch")"
  if [ "$ahead" -eq 0 ]; then
    case $(git reflog show --format=%gs "$branch") in *commit*) landed=true ;; esac
  else
    fork=$(git merge-base "$base" "$branch")
    files=$(git diff --name-only "$fork" "$branch")
    # Rebased if every commit has a twin in the base, squashed if their sum has one.
    case $(git cherry "$base" "$branch") in
      *+*) case $(git cherry "$base" "$(git commit-tree -m sum -p "$fork" "$branch^{tree}")") in -*) landed=true ;; esac ;;
      *) landed=true ;;
    esac
  fi
  if [ $landed = false ] && [ "$ahead" -gt 0 ]; then
    git merge-tree --write-tree "$base" "$branch" >/dev/null || conflicts=true
    touched+=$files$'\n'
  fi
  echo "$branch $changed $ahead $behind $landed $conflicts"
done <<<"$(git worktree list --porcelain)"
printf '%s' "$touched" | sort | uniq -d
