// Text as search terms. This mirrors memwiki/wiki/terms.py, and a test holds the two together.
"use strict";

memwiki.terms = (() => {
  const CJK = "\\u3040-\\u30ff\\u3400-\\u4dbf\\u4e00-\\u9fff\\uac00-\\ud7af";
  const LETTER = "[\\p{L}\\p{N}_]";
  const WORD = new RegExp(`[${CJK}]+|(?:(?![${CJK}])${LETTER})+(?:(?:\\+\\+|#)(?!${LETTER}))?`, "gu");
  const IS_CJK = new RegExp(`^[${CJK}]`);
  const PART_BOUNDARY = /_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;
  const SPELT_OUT = { ä: "ae", ö: "oe", ü: "ue" };

  // JavaScript has no case folding. The way through upper case turns ß into ss, as that does.
  const foldCase = (word) =>
    word.replace(/[^ı]+/g, (part) => part.toLowerCase().toUpperCase().toLowerCase()).replaceAll("ς", "σ");
  const withoutAccents = (word) => word.normalize("NFD").replace(/\p{M}/gu, "");
  const isCjk = (word) => IS_CJK.test(word);

  /** The spellings of the whole word first, then those of each of its parts. */
  function spellingsOf(word) {
    const signed = word.replaceAll("++", "plusplus").replaceAll("#", "sharp");
    const parts = signed.split(PART_BOUNDARY).filter(Boolean);
    return (parts.length > 1 ? [parts.join(""), ...parts] : parts).map(foldCase).map((folded) => {
      const variants = [folded, folded.replace(/[äöü]/g, (letter) => SPELT_OUT[letter])];
      return [...new Set(variants.map(withoutAccents))];
    });
  }

  function termsOf(word) {
    if (isCjk(word)) return [...word].map((_, at) => word.slice(at, at + 2));
    return [...new Set(spellingsOf(word).flat())];
  }

  /** Matches with `index`, in text that is in normal form already. */
  const wordsIn = (text) => [...text.matchAll(WORD)];
  const words = (text) => wordsIn(text.normalize("NFKC")).map(([word]) => word);

  return { words, wordsIn, termsOf, spellingsOf, isCjk };
})();
