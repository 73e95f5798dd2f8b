# What the scripts share: installing packages, and building. Source it from bash.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# A target's files then compile as one, in a third of the time. Private names must not clash in it.
unity=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)

# install_packages PURPOSE...: installs what scripts/packages.txt lists for those and is missing.
install_packages() {
  local purpose package wanted=() missing=() as_root=()
  while read -r purpose package; do
    if [[ " $* " == *" $purpose "* ]]; then wanted+=("$package"); fi
  done <scripts/packages.txt
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Going on as if it had the equivalents of: ${wanted[*]}"
    return
  fi
  for package in "${wanted[@]}"; do
    if [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then return; fi

  echo "Installing: ${missing[*]}"
  if ((EUID != 0)); then as_root=(sudo); fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [CMAKE OPTION...]
configure() {
  local folder=$1 generator=(-G Ninja)
  shift
  if [[ -f $folder/CMakeCache.txt ]]; then generator=(); fi
  cmake -S . -B "$folder" "${generator[@]}" "$@" | { grep 'GPU path' || true; }
}

# copy_gdal_data FOLDER: puts the data of GDAL and PROJ where a GDAL in that folder looks for it.
copy_gdal_data() {
  local gdal
  gdal=$(gdal-config --datadir)
  mkdir -p "$1/halotile-data"
  cp --recursive --dereference "$gdal"/. "${PROJ_DATA:-$gdal/../proj}"/proj.{db,ini} "$1/halotile-data"
}
