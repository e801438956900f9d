#!/bin/sh
# Add this copy of MUSE to your own applications menu. A desktop entry needs the folder's full path.
set -eu
here=$(dirname "$(readlink -f "$0")")
menu=${XDG_DATA_HOME:-$HOME/.local/share}/applications
entry=$here/muse-app.desktop

# In Exec, a quoted argument is escaped once as an argument and once more as a value.
program=$(printf '%s' "$here/$(sed -n 's/^Name=//p' "$entry")" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
icon=$(printf '%s' "$here/muse.png" | sed 's/\\/\\\\/g')

mkdir -p "$menu"
{
    grep -v -e '^Exec=' -e '^Icon=' "$entry"
    printf 'Exec="%s" %%F\nIcon=%s\n' "$program" "$icon"
} >"$menu/muse-app.desktop"
echo "Added MUSE to the menu. To take it out, delete $menu/muse-app.desktop"
