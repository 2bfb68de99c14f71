# Reads `+ WORD` and `- WORD` until its parent has gone, however that went, and then ends what is still listed.
# A word is a process group with a minus sign, a mark in the environment of processes, or a folder in octal escapes.
trap '' HUP INT TERM
listed=' '
while read -r sign word; do
  case $sign in
    +) listed="$listed$word " ;;
    -) listed="${listed%% "$word" *} ${listed#* "$word" }" ;;
  esac
done
for word in $listed; do
  case $word in
    -*) kill -s KILL -- "$word" ;;
    \\*) ;;
    *) # They may fork between a look and the kill.
      for round in 1 2 3 4 5 6 7 8 9 10; do
        marked=$(grep -lF "$word" /proc/[0-9]*/environ | cut -d / -f 3)
        [ -n "$marked" ] || break
        kill -s KILL $marked
      done ;;
  esac
done
for word in $listed; do
  case $word in
    \\*) folder=$(printf %b "$word")
      # A program that is being killed may still add a file.
      for round in 1 2 3; do
        rm -rf -- "$folder" && break
        chmod -R u+rwx "$folder"
      done ;;
  esac
done
