"use strict";(self.rspackChunkrhaisin=self.rspackChunkrhaisin||[]).push([[0],{16(r,i,e){var o=e(17),t=e.n(o),n=e(18),a=(e.n(n))()(t());a.push([r.id,`/* A progress bar stands below the outputs, and in line with them. */
.rhaisin-Progress {
  padding: var(--jp-code-padding) 0;
  margin-left: calc(var(--jp-cell-prompt-width) + var(--jp-cell-collapser-width));
}

/* Every colour is the theme's. */
.rhaisin-Static.jp-RenderedHTMLCommon {
  padding-right: 0;
}

.rhaisin-Explorer {
  color: var(--jp-ui-font-color1);
  font: var(--jp-ui-font-size1) var(--jp-ui-font-family);
  max-width: 100%;
  padding: 2px;
  width: fit-content;
}

.rhaisin-Explorer,
.rhaisin-Explorer * {
  box-sizing: border-box;
}

.rhaisin-Explorer button,
.rhaisin-Explorer input:not([type='checkbox']) {
  background: var(--jp-layout-color1);
  border: 1px solid var(--jp-border-color2);
  border-radius: 3px;
  color: inherit;
  font: inherit;
  max-width: 24em;
  padding: 2px 6px;
}

.rhaisin-Explorer input:not([type='checkbox'], [size]) {
  width: 10em;
}

.rhaisin-Explorer button {
  cursor: pointer;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.rhaisin-Explorer :is(button, input, pre):focus-visible {
  outline: 2px solid var(--jp-brand-color1);
}

.rhaisin-bar,
.rhaisin-tools {
  align-items: center;
  display: flex;
  flex-wrap: wrap;
  gap: 4px 6px;
}

.rhaisin-bar:not(:empty) {
  margin-bottom: 4px;
}

.rhaisin-tools {
  margin-left: auto;
}

/* A table that is shown whole keeps its tools until they are sought. */
.rhaisin-whole:not(:hover, :focus-within) .rhaisin-tools,
.rhaisin-Explorer:not(:focus-within) .rhaisin-keys {
  opacity: 0;
}

.rhaisin-status,
.rhaisin-keys,
.rhaisin-type,
.rhaisin-choices small {
  color: var(--jp-ui-font-color2);
  font-size: 11px;
  font-weight: normal;
}

.rhaisin-keys {
  contain: inline-size;
  overflow: hidden;
  padding-top: 2px;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.rhaisin-notice:not(:empty) {
  contain: inline-size;
  padding: 4px 0;
}

.rhaisin-grid {
  display: flex;
}

.rhaisin-rows {
  overflow: auto hidden;
  position: relative;
}

.rhaisin-scroll {
  flex: 0 0 14px;
  overflow: hidden scroll;
  position: relative;
}

.rhaisin-scroll > div {
  position: absolute;
  top: 100%;
  width: 1px;
}

.rhaisin-scroll::-webkit-scrollbar {
  background: var(--jp-layout-color2);
  width: 10px;
}

.rhaisin-scroll::-webkit-scrollbar-thumb {
  background: var(--jp-ui-font-color3);
  border-radius: 5px;
  min-height: 24px;
}

.rhaisin-rows table {
  border-spacing: 0;
  font-variant-numeric: tabular-nums;
  outline: none;
  user-select: none;
}

.rhaisin-rows :is(td, th) {
  height: 24px;
  max-width: 26em;
  overflow: hidden;
  padding: 0 8px;
  text-align: left;
  text-overflow: ellipsis;
  white-space: pre;
}

.rhaisin-rows tr {
  background: var(--jp-layout-color0);
}

.rhaisin-rows tbody tr:nth-child(even) {
  background: var(--jp-rendermime-table-row-background);
}

.rhaisin-rows thead :is(td, th) {
  border-bottom: 1px solid var(--jp-border-color1);
  cursor: pointer;
  padding-bottom: 3px;
}

.rhaisin-rows tr > :first-child {
  background: inherit;
  color: var(--jp-ui-font-color2);
  font-weight: normal;
  left: 0;
  position: sticky;
  text-align: right;
}

.rhaisin-rows .rhaisin-number {
  text-align: right;
}

.rhaisin-missing {
  color: var(--jp-ui-font-color3);
}

.rhaisin-Explorer:focus-within [aria-selected='true'] {
  background: color-mix(in srgb, var(--jp-brand-color1) 20%, transparent);
}

.rhaisin-Explorer:focus-within .rhaisin-cursor {
  outline: 2px solid var(--jp-brand-color1);
  outline-offset: -2px;
}

.rhaisin-Explorer .rhaisin-title button {
  background: none;
  border: none;
  color: var(--jp-ui-font-color2);
  padding: 0 0 0 4px;
  vertical-align: bottom;
}

.rhaisin-Explorer .rhaisin-title button[aria-pressed='true'] {
  color: var(--jp-brand-color1);
}

.rhaisin-histogram {
  align-items: flex-end;
  display: inline-flex;
  height: 20px;
  vertical-align: bottom;
  width: 56px;
}

.rhaisin-histogram span {
  background: var(--jp-brand-color1);
  flex: 1;
  opacity: 0.75;
}

.rhaisin-values {
  gap: 1px;
}

.rhaisin-values span {
  background: var(--jp-accent-color1);
  max-width: 10px;
}

.rhaisin-panel:not(:empty) {
  border: 1px solid var(--jp-border-color2);
  border-radius: 3px;
  contain: inline-size;
  margin-top: 4px;
  min-width: min(36em, 60vw);
  padding: 6px;
}

.rhaisin-panel pre,
.rhaisin-choices {
  margin: 0;
  max-height: 16em;
  overflow: auto;
}

.rhaisin-panel pre {
  font-family: var(--jp-code-font-family);
  overflow-wrap: anywhere;
  white-space: pre-wrap;
}

.rhaisin-choices {
  display: grid;
  gap: 0 16px;
  grid-template-columns: repeat(auto-fill, minmax(12em, 1fr));
}

.rhaisin-choices label {
  align-items: center;
  display: flex;
  gap: 4px;
}

.rhaisin-choices label span {
  flex: 1;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: pre;
}
`,""]),e.d(i,{},{A:a})},18(r){r.exports=function(r){var i=[];return i.toString=function(){return this.map(function(i){var e="",o=void 0!==i[5];return i[4]&&(e+="@supports (".concat(i[4],") {")),i[2]&&(e+="@media ".concat(i[2]," {")),o&&(e+="@layer".concat(i[5].length>0?" ".concat(i[5]):""," {")),e+=r(i),o&&(e+="}"),i[2]&&(e+="}"),i[4]&&(e+="}"),e}).join("")},i.i=function(r,e,o,t,n){"string"==typeof r&&(r=[[null,r,void 0]]);var a={};if(o)for(var s=0;s<this.length;s++){var l=this[s][0];null!=l&&(a[l]=!0)}for(var p=0;p<r.length;p++){var c=[].concat(r[p]);o&&a[c[0]]||(void 0!==n&&(void 0===c[5]||(c[1]="@layer".concat(c[5].length>0?" ".concat(c[5]):""," {").concat(c[1],"}")),c[5]=n),e&&(c[2]&&(c[1]="@media ".concat(c[2]," {").concat(c[1],"}")),c[2]=e),t&&(c[4]?(c[1]="@supports (".concat(c[4],") {").concat(c[1],"}"),c[4]=t):c[4]="".concat(t)),i.push(c))}},i}},17(r){r.exports=function(r){return r[1]}},9(r,i,e){e.r(i);var o=e(10),t=e.n(o),n=e(11),a=e.n(n),s=e(12),l=e.n(s),p=e(13),c=e.n(p),h=e(14),d=e.n(h),u=e(15),f=e.n(u),v=e(16),m={};m.styleTagTransform=f(),m.setAttributes=c(),m.insert=l().bind(null,"head"),m.domAPI=a(),m.insertStyleElement=d(),t()(v.A,m);let x=v.A&&v.A.locals?v.A.locals:void 0;e.d(i,{},{default:x})},10(r){var i=[];function e(r){for(var e=-1,o=0;o<i.length;o++)if(i[o].identifier===r){e=o;break}return e}function o(r,o){for(var t={},n=[],a=0;a<r.length;a++){var s=r[a],l=o.base?s[0]+o.base:s[0],p=t[l]||0,c="".concat(l," ").concat(p);t[l]=p+1;var h=e(c),d={css:s[1],media:s[2],sourceMap:s[3],supports:s[4],layer:s[5]};if(-1!==h)i[h].references++,i[h].updater(d);else{var u=function(r,i){var e=i.domAPI(i);return e.update(r),function(i){i?(i.css!==r.css||i.media!==r.media||i.sourceMap!==r.sourceMap||i.supports!==r.supports||i.layer!==r.layer)&&e.update(r=i):e.remove()}}(d,o);o.byIndex=a,i.splice(a,0,{identifier:c,updater:u,references:1})}n.push(c)}return n}r.exports=function(r,t){var n=o(r=r||[],t=t||{});return function(r){r=r||[];for(var a=0;a<n.length;a++){var s=e(n[a]);i[s].references--}for(var l=o(r,t),p=0;p<n.length;p++){var c=e(n[p]);0===i[c].references&&(i[c].updater(),i.splice(c,1))}n=l}}},12(r){var i={};r.exports=function(r,e){var o=function(r){if(void 0===i[r]){var e=document.querySelector(r);if(window.HTMLIFrameElement&&e instanceof window.HTMLIFrameElement)try{e=e.contentDocument.head}catch(r){e=null}i[r]=e}return i[r]}(r);if(!o)throw Error("Couldn't find a style target. This probably means that the value for the 'insert' parameter is invalid.");o.appendChild(e)}},14(r){r.exports=function(r){var i=document.createElement("style");return r.setAttributes(i,r.attributes),r.insert(i,r.options),i}},13(r,i,e){r.exports=function(r){var i=e.nc;i&&r.setAttribute("nonce",i)}},11(r){r.exports=function(r){if("u"<typeof document)return{update:function(){},remove:function(){}};var i=r.insertStyleElement(r);return{update:function(e){var o,t,n;o="",e.supports&&(o+="@supports (".concat(e.supports,") {")),e.media&&(o+="@media ".concat(e.media," {")),(t=void 0!==e.layer)&&(o+="@layer".concat(e.layer.length>0?" ".concat(e.layer):""," {")),o+=e.css,t&&(o+="}"),e.media&&(o+="}"),e.supports&&(o+="}"),(n=e.sourceMap)&&"u">typeof btoa&&(o+="\n/*# sourceMappingURL=data:application/json;base64,".concat(btoa(unescape(encodeURIComponent(JSON.stringify(n))))," */")),r.styleTagTransform(o,i,r.options)},remove:function(){var r;null===(r=i).parentNode||r.parentNode.removeChild(r)}}}},15(r){r.exports=function(r,i){if(i.styleSheet)i.styleSheet.cssText=r;else{for(;i.firstChild;)i.removeChild(i.firstChild);i.appendChild(document.createTextNode(r))}}}}]);