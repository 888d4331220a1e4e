# Both hooks run the gpuadvise that is in PATH. See docs/ci.md.
- id: gpuadvise-doc
  name: Refresh the live blocks of decision records
  description: A changed workload makes its record stale, so this looks at every tracked document.
  language: system
  entry: sh -c 'git grep -lzi -e _GPUADVISE -- "*.md" | xargs -0 -r gpuadvise doc "$@" --' sh
  always_run: true
  pass_filenames: false

- id: gpuadvise-check
  name: Check that GPU decisions still stand
  description: A decision depends on code, profiles and other workloads, so this checks every tracked one.
  language: system
  entry: sh -c 'git ls-files -z "*.json" | xargs -0 -r gpuadvise check --search "$@" -- || exit 1' sh
  always_run: true
  pass_filenames: false
