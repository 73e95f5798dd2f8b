// Asks halotile a question. server.h describes the answers.

function pictureOf([width, height], bytes) {
  const picture = new ImageData(width, height);
  const rgba = new Uint32Array(picture.data.buffer);
  if (bytes.length === rgba.length) {
    for (let i = 0; i < rgba.length; i += 1) rgba[i] = (bytes[i] * 0x010101) | 0xff000000;
    return picture;
  }
  for (let i = 0, at = 0; i < rgba.length; i += 1, at += 3) {
    rgba[i] = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | 0xff000000;
  }
  return picture;
}

// Returns null if `signal` has cancelled the question. A failure is an answer with an `error`.
export async function ask(question, request, signal) {
  try {
    const response = await fetch(question, { method: "POST", body: JSON.stringify(request), signal });
    const bytes = new Uint8Array(await response.arrayBuffer());
    if (signal?.aborted) return null;
    const end = bytes.indexOf(10);
    const answer = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
    if (answer.picture) answer.picture = pictureOf(answer.picture, bytes.subarray(end + 1));
    return answer;
  } catch {
    return signal?.aborted ? null : { error: "halotile does not answer. Is it still running?" };
  }
}

// Returns a function that asks, and cancels the question that it asked before.
export function latestOnly(question) {
  let controller;
  return (request) => {
    controller?.abort();
    controller = new AbortController();
    return ask(question, request, controller.signal);
  };
}
