#!/bin/sh
# Rebuilds the bundled model. MODEL_CARD.md describes the three files.
set -eu
if [ $# -ne 3 ]; then
    echo "usage: $0 PADT_TRAIN PADT_DEV WIKIPEDIA_TEXT" >&2
    exit 2
fi
shabaka train all "$1" --dev "$2" --unlabelled "$3" --grammars 4 \
    -o "$(dirname "$0")/arabic.shabaka" \
    --note source "UD Arabic-PADT 2.15 (Hajič, Smrž, Zemánek and colleagues; UD conversion by Zeman, Žabokrtský and Saleh), converted by rule; word statistics from Arabic Wikipedia (its contributors, CC BY-SA)" \
    --note licence "CC BY-NC-SA 3.0, for non-commercial use" \
    --note scores "Dev F1 is on converted trees, and is not comparable with published PATB scores"
