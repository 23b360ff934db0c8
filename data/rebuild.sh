#!/bin/sh
# Rebuilds both bundled models in FOLDER. MODEL_CARD.md describes the files. Repeat it to resume.
set -eu
if [ $# -ne 8 ]; then
    echo "usage: $0 FOLDER PADT_TRAIN ARPOT_TRAIN PADT_DEV WIKIPEDIA PROSE VOCALIZED SENTENCES" >&2
    exit 2
fi
folder=$1
mkdir -p "$folder"
set -- "$2" "$3" --dev "$4" \
    --unlabelled "$5" --unlabelled "$6" --unlabelled "$7" --unlabelled "$8" --threads 2 \
    --note source "UD Arabic-PADT 2.15 (Hajič, Smrž, Zemánek and colleagues; UD conversion by Zeman, Žabokrtský and Saleh), also converted by rule; ArPoT 1.0 (Al-Ghamdi, Al-Khalifa and Al-Salman, CC BY); a lexicon from Camel Morph MSA (Khairallah, Khalifa, Marzouk, Nassar and Habash, CC BY) and from raw text annotated with CALIMA (CAMeL Lab); raw text from Arabic Wikipedia (its contributors, CC BY-SA), the Hindawi Foundation's public-domain books and Mozilla Common Voice (its contributors, CC0); XLM-RoBERTa base (Conneau and colleagues, MIT), as the large model's encoder and so as the default one's teacher" \
    --note licence "CC BY-NC-SA 3.0, for non-commercial use" \
    --note scores "Bracket and CATiB scores are on converted trees, and are not comparable with published PATB scores"
[ -e "$folder/large.shabaka" ] ||
    shabaka train all "$@" --transformer FacebookAI/xlm-roberta-base -o "$folder/large.shabaka"
[ -e "$folder/arabic.shabaka" ] ||
    shabaka train all "$@" --teacher "$folder/large.shabaka" -o "$folder/arabic.shabaka"
