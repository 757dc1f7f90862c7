# scripts/dist.sh fills dist/stage and sets the variables.
name: tabstep
version: ${VERSION}
arch: ${ARCH}
section: devel
priority: optional
maintainer: ${MAINTAINER}
license: MIT
description: |
  terminal debugger and replay viewer for AI agents that drive a browser
  Shows each step of an agent before it happens, lets you approve, veto, stop
  and rewind it, and records the run for replay.
depends:
  - libc6 (>= ${GLIBC})
recommends:
  - chromium | chromium-browser | google-chrome-stable | microsoft-edge-stable
suggests:
  - npm
contents:
  - {src: dist/stage/tabstep, dst: /usr/bin/tabstep}
  - {src: dist/stage/tabstep.1.gz, dst: /usr/share/man/man1/tabstep.1.gz}
  - {src: dist/stage/completions/tabstep.bash, dst: /usr/share/bash-completion/completions/tabstep}
  - {src: dist/stage/completions/tabstep.zsh, dst: /usr/share/zsh/vendor-completions/_tabstep}
  - {src: dist/stage/completions/tabstep.fish, dst: /usr/share/fish/vendor_completions.d/tabstep.fish}
  - {src: dist/stage/LICENSE, dst: /usr/share/doc/tabstep/copyright}
  - {src: dist/stage/THIRD-PARTY-LICENSES, dst: /usr/share/doc/tabstep/THIRD-PARTY-LICENSES}
  - {src: dist/stage/README.md, dst: /usr/share/doc/tabstep/README.md}
  - {src: dist/stage/CONTRIBUTING.md, dst: /usr/share/doc/tabstep/CONTRIBUTING.md}
  - {src: copyright, dst: /usr/share/doc/tabstep/LICENSE, type: symlink}
  - {src: dist/stage/docs, dst: /usr/share/doc/tabstep/docs, type: tree}
