/// <reference lib="dom" />

/** An empty page, on the linkedom library: elements and events, but no layout. */
export function createDocument(): Document;
