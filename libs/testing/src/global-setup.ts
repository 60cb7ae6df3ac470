export default function setUp(): void {
  process.env.NO_COLOR = '1';
}
