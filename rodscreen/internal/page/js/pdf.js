// Returns this document's PDF file in base64, or why it cannot.
// biome-ignore lint/correctness/noUnusedVariables: DevTools calls it on the document
async function readPDF(largest) {
  try {
    const response = await fetch(this.URL, { cache: "force-cache" });
    if (!response.ok) return { status: response.status };
    const parts = [];
    let size = 0;
    for await (const part of response.body) {
      size += part.length;
      if (size > largest) return { tooLarge: true };
      parts.push(part);
    }
    const reader = new FileReader();
    reader.readAsDataURL(new Blob(parts));
    await new Promise((resolve) => reader.addEventListener("loadend", resolve));
    return { data: reader.result.slice(reader.result.indexOf(",") + 1) };
  } catch {
    return {};
  }
}
