/** What `build.js` tells the code. */
declare const BUILT: {
  /** The names of the site's files, for the page. */
  compiler: string;
  worker: string;
  examples: import("./projects.js").Example[];
  /** For the service worker. */
  assets: string[];
  version: string;
};
