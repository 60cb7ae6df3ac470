export { Body, consulListener, jsonAnswer, type Answer, type ConsulRequest } from './http.ts';
