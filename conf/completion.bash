# Completion for all of muster's commands. What it offers comes from each one's --help.

_muster_words() {
    local -x MUSTER_TIMEOUT=1
    local command=${1##*/} current=$2 previous=$3 help=("$1" --help)

    if [[ $command == muster && $COMP_CWORD -gt 1 ]]; then
        help=("$1" "${COMP_WORDS[1]}" --help)
        command="muster ${COMP_WORDS[1]}"
    fi
    if [[ $current == -* ]]; then
        "${help[@]}" | grep -v '^example' | grep -oE '(^|[ [|])--?[A-Za-z][-A-Za-z]*' | tr -d ' [|'
        return
    fi
    case "$command $previous" in
    "muster "*/muster | "muster muster") "$1" --help | awk '/^  /{ print $1 }' ;;
    "muster head head") echo add remove transfer ;;
    "muster queue queue") echo add explain ;;
    "muster filter filter") echo try set show remove ;;
    "muster import import" | "muster move move") echo slurm pbs ;;
    "sacctmgr "*sacctmgr) echo add modify delete show dump load ;;
    "sacctmgr add" | "sacctmgr modify" | "sacctmgr delete" | "sacctmgr show") echo account user qos ;;
    "sreport "*sreport) echo cluster user ;;
    "sreport cluster") echo AccountUtilizationByUser UserUtilizationByAccount Utilization ;;
    "sreport user") echo TopUsage ;;
    "scontrol "*scontrol) echo show hold uhold release requeue requeuehold suspend resume top create update delete write ping ;;
    "scontrol show") echo job node partition reservation licenses config hostnames hostlist ;;
    "qsub -q" | "qselect -q" | "qmove "*qmove | qenable* | qdisable* | qstart* | qstop*) "${1%"$command"}qstat" -Q | awk 'NR > 2 { print $1 }' ;;
    s*" -p" | s*" --partition") "${1%"$command"}sinfo" -ho %R ;;
    "pbsnodes "* | "muster maintain maintain") "${1%"${1##*/}"}pbsnodes" -a | awk '/^[^ ]/' ;;
    "scancel "* | "seff "* | "sattach "* | "squeue -j" | "sacct -j" | "sprio -j" | "sstat -j") "${1%"$command"}squeue" --me -ho %A ;;
    qalter* | qdel* | qhold* | qmove* | qorder* | qrun* | qrerun* | qrls* | qsig* | qstat* | tracejob*)
        "${1%"$command"}qselect" -u "$(id -un)" | head -n 1000
        ;;
    esac
}

_muster() {
    mapfile -t COMPREPLY < <(compgen -W "$(_muster_words "$@" 2>/dev/null)" -- "$2")
}

# Each command's name is a link to this file. With none of our words, bash offers files.
complete -o default -F _muster "$(basename "${BASH_SOURCE[0]}" .bash)"
