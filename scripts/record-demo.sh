#!/usr/bin/env bash
# Records docs/images/demo.gif: bin/tabstep's demo in a real xterm, on a private X display.
# Needs Xvfb, xterm, xdotool, ImageMagick and the DejaVu fonts.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
started=()
trap 'kill "${started[@]}" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
export TABSTEP_HOME=$scratch/data LC_ALL=C.UTF-8

Xvfb -displayfd 3 -noreset -nolisten tcp -screen 0 1400x900x24 3>"$scratch/display" 2>/dev/null &
started+=($!)
until [[ -s $scratch/display ]]; do sleep 0.1; done
DISPLAY=:$(<"$scratch/display")
export DISPLAY

xterm -tn xterm-256color -ti vt340 -xrm 'XTerm*numColorRegisters:256' -b 0 -bw 0 -bg black -fg white \
  -fa 'DejaVu Sans Mono' -fs 10 -geometry 120x35+0+0 -e bin/tabstep demo &
started=($! "${started[@]}")
window=$(timeout 20 xdotool search --sync --onlyvisible --class xterm | tail -n 1)
xdotool mousemove --window "$window" 5 5 windowfocus "$window"

# await TEXT: wait until ctl status says TEXT, and the terminal has had time to draw it.
await() {
  for _ in $(seq 300); do
    if bin/tabstep ctl status 2>/dev/null | grep -q "$1"; then
      sleep 1.5
      return
    fi
    sleep 0.2
  done
  echo "the demo never showed: $1" >&2
  exit 1
}

frames=()
# shot CENTISECONDS: add the window as a frame.
shot() {
  import -window "$window" "$scratch/${#frames[@]}.png"
  frames+=(-delay "$1" "$scratch/${#frames[@]}.png")
}

# fill KEY TEXT: open a dialog, type in it, add a frame and confirm.
fill() {
  xdotool key "$1" sleep 0.5 type -- "$2"
  sleep 0.7
  shot 180
  xdotool key Return
}

approve() { await "$1" && xdotool key a; }
show_and_approve() { await "$1" && shot "$2" && xdotool key a; }

approve kettle
show_and_approve '"Search"' 160
show_and_approve 'Blue Kettle' 160
approve 'Add to cart'
approve POST
await warranty && shot 220 && fill v 'That breaks the budget'
approve Checkout
await parcel && shot 160 && fill a 'Grace Hopper'
show_and_approve Hopper 140
approve Mill
approve Kingdom
approve 'Place order'
show_and_approve POST 300
await 'is done' && shot 300

convert "${frames[@]}" -loop 0 +dither -colors 96 -layers optimize docs/images/demo.gif
bin/tabstep ctl quit
