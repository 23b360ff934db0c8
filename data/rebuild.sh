#!/bin/sh
# Rebuilds the bundled model. MODEL_CARD.md describes the files.
set -eu
if [ $# -ne 7 ]; then
    echo "usage: $0 PADT_TRAIN ARPOT_TRAIN PADT_DEV WIKIPEDIA PROSE VOCALIZED SENTENCES" >&2
    exit 2
fi
shabaka train all "$1" "$2" --dev "$3" --encoder --threads 1 \
    --unlabelled "$4" --unlabelled "$5" --unlabelled "$6" --unlabelled "$7" \
    -o "$(dirname "$0")/arabic.shabaka" \
    --note source "UD Arabic-PADT 2.15 (Hajič, Smrž, Zemánek and colleagues; UD conversion by Zeman, Žabokrtský and Saleh), also converted by rule; ArPoT 1.0 (Al-Ghamdi, Al-Khalifa and Al-Salman, CC BY); a lexicon from Camel Morph MSA (Khairallah, Khalifa, Marzouk, Nassar and Habash, CC BY) and from raw text annotated with CALIMA (CAMeL Lab); raw text from Arabic Wikipedia (its contributors, CC BY-SA), the Hindawi Foundation's public-domain books and Mozilla Common Voice (its contributors, CC0)" \
    --note licence "CC BY-NC-SA 3.0, for non-commercial use" \
    --note scores "Bracket and CATiB scores are on converted trees, and are not comparable with published PATB scores"
