// @ts-self-types="./dom.d.ts"
import { parseHTML } from "linkedom";

export function createDocument() {
  return parseHTML("<!doctype html><html><head></head><body></body></html>").document;
}
